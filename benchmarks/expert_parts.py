"""What the parts of a finished `experiment=best` run give at prediction, on training images that its split left out.

The largest classes have few such images or none, so these figures compare with each other and not with the test's.
"""

import argparse
from pathlib import Path

import numpy as np

import ltlearn
from ltlearn.runs import Run
from ltlearn.runs.atomic import write_csv
from ltlearn.vision.rebalancing import features_of, logit_adjusted
from ltlearn.vision.retesting import data_of
from ltlearn.vision.scoring import score

PER_CLASS, METRICS = 50, ("val/balanced_accuracy", "val/many", "val/medium", "val/few")


def variants(network, data):
    """Each row's name, head, features and labels."""
    rest = data.left_out()
    chosen = [np.flatnonzero(rest.labels == label)[:PER_CLASS] for label in range(data.num_classes)]
    batches, head = data.in_order(rest.take(np.concatenate(chosen))), network.head.folded()
    features, labels = features_of(network, batches)
    yield "As it is", head, features, labels
    for number, own in enumerate(network.backbone.apart(features), 1):
        yield f"Expert {number} alone", head, own, labels
    for tau in (-1, 0.15, 0.3, 0.5):
        yield f"Logits less {tau} times the log prior", logit_adjusted(head, data.class_counts, tau), features, labels
    network.mirror = False
    yield "No mirror image", head, *features_of(network, batches)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--run", required=True)
    parser.add_argument("--output", type=Path, help="a CSV file for the results")
    options, rows = parser.parse_args(), []
    run, model = Run.open(options.run), ltlearn.load(options.run)
    data = data_of(run, model, {})
    for name, head, features, labels in variants(model.network, data):
        metrics = score(head, [(features, labels)], data.num_classes).metrics("val", data.class_counts)
        rows.append({"row": name, **{key: round(metrics[key], 4) for key in METRICS}, "commit": run.record["commit"]})
        print(*rows[-1].values())
    if options.output:
        write_csv(options.output, rows)


if __name__ == "__main__":
    main()
