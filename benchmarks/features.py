"""Times each feature through the command line and through Python, beside a plain script, at two sizes of input.

The inputs are generated and the models are small (ResNet-8, trees), so that what ltlearn adds to the arithmetic shows.
"""

import argparse
import contextlib
import functools
import logging
import re
import tempfile
import time
from pathlib import Path

from measuring import run

from ltlearn.runs.atomic import write_csv
from ltlearn.runs.environment import describe_environment

IMAGES, ROWS, SCALES, EPOCHS = 200, 5000, (1, 10), 2
# Each with the passes through the network that an image needs. The plain script trains for so many times the epochs.
IMAGE_METHODS = {
    **dict.fromkeys(("ce", "focal", "cb_ce", "cb_focal", "reweight", "resample", "ce_drw", "ce_drs", "ldam"), 1),
    **dict.fromkeys(("ldam_drw", "balanced_softmax", "mixup", "manifold_mixup", "range_loss", "oltr", "ftl"), 1),
    **{"bbn": 2, "manifold_mixup_two_samplers": 2, "supcon": 2, "bcl": 3, "meta_weight_net": 3},
    **{"fast": 1, "best": 1, "pretrained": 0.5},
}
STAGES = {
    **{"pretrain=rotation": 2, "pretrain=moco": 2.5, "unlabeled=folder unlabeled.root={images}/test": 2.5},
    **{f"rebalance={name}": 1.5 for name in ("crt", "lws", "ncm")},
    **{f"rebalance={name}": 1 for name in ("tau_norm", "logit_adjust")},
}
# Each with imbalanced-learn's class that does the same, or the nearest job.
TABLE_METHODS = {
    **{"no_resampling": "none", "random_under": "RandomUnderSampler", "enn": "EditedNearestNeighbours"},
    **{"clean": "NeighbourhoodCleaningRule", "smote": "SMOTE", "adasyn": "ADASYN"},
    **{"easy_ensemble": "EasyEnsembleClassifier", "smote_boost": "RUSBoostClassifier"},
    **{"balance_cascade": "BalancedBaggingClassifier", "spe": "BalancedBaggingClassifier"},
}


def features():
    """Each one's name, overrides and plain script. `{runs}/<name>` is the run folder of an earlier one."""
    yield "start-up", "--help", "start_up"
    images = f"dataset=images dataset.root={{images}} model=resnet32 model.depth=8 trainer.max_epochs={EPOCHS}"
    for name, passes in (IMAGE_METHODS | STAGES).items():
        words = f"experiment={name}" if name in IMAGE_METHODS else f"experiment=ce {name}"
        yield name.split()[0], f"{images} {words}", f"train_images {{images}} {round(EPOCHS * passes)}"
    yield "evaluate images", "task=evaluate run={runs}/ce input={new}", "score_images {new}"
    yield "predict images", "task=predict run={runs}/ce input={new}", "score_images {new}"
    yield "export", "task=export run={runs}/ce output={runs}/model.onnx", "export {runs}/plain.onnx"
    yield "report images", "task=report run={runs}/ce", "report {runs}/ce"
    table = "dataset=table dataset.root={table}.csv dataset.target=target learner=tree"
    for name, peer in TABLE_METHODS.items():
        yield name, f"{table} experiment={name}", f"train_table {{table}}.csv {peer}"
    for kind in ("csv", "parquet", "xlsx"):
        file = f"{{table}}.{kind}"
        yield f"read and predict {kind}", f"task=predict run={{runs}}/spe input={file}", f"score_table {file}"
    yield "evaluate table", "task=evaluate run={runs}/spe input={table}.csv", "score_table {table}.csv"
    yield "report table", "task=report run={runs}/spe", "report {runs}/spe"


def generate(folder, scale):
    import numpy as np
    import pandas as pd
    from PIL import Image
    from sklearn.datasets import make_classification

    random, shares = np.random.default_rng(scale), 0.75 ** np.arange(10)
    splits = {"images/train": IMAGES * shares / shares.sum(), "images/test": [IMAGES / 50] * 10}
    for split, counts in (splits | {"new": [IMAGES / 10] * 10}).items():
        for label, count in enumerate(counts):
            (members := folder / split / str(label)).mkdir(parents=True)
            for number in range(round(count * scale)):
                pixels = random.integers(10 * label, 160 + 10 * label, (32, 32, 3), np.uint8)
                Image.fromarray(pixels).save(members / f"{number}.png")
    rows, labels = make_classification(ROWS * scale, 12, n_informative=6, weights=[0.97], random_state=scale)
    table = pd.DataFrame(rows.round(4)).add_prefix("x").assign(target=labels)
    for kind, write in (("csv", table.to_csv), ("parquet", table.to_parquet), ("xlsx", table.to_excel)):
        write(folder / f"table.{kind}", index=False)


def filled(text, name, folder, interface):
    runs = folder / interface
    words = text.format(images=folder / "images", new=folder / "new", table=folder / "table", runs=runs).split()
    if "task=predict" in words:
        return [*words, f"output={runs}/predictions.csv"]
    if "task=evaluate" in words or text.startswith("dataset="):
        return [*words, f"output_dir={runs}/{re.sub('[ =]', '_', name)}"]
    return words


def in_python(words):
    import ltlearn
    from ltlearn.config.help import help_text

    started = time.perf_counter()
    with contextlib.redirect_stdout(None):
        help_text(None) if words == ["--help"] else ltlearn.run(*words)
    return time.perf_counter() - started


def measure(chosen, folders):
    """Python comes last, since a child's peak memory starts from its parent's. Its first pass only loads the code."""
    rows, script, seconds = {}, Path(__file__).with_name("plain_features.py"), functools.partial(round, ndigits=2)
    for name, words, plain in chosen:
        for scale, folder in folders.items():
            ours = run("-m", "ltlearn", *filled(words, name, folder, "command"))
            theirs = run("-W", "ignore", script, *filled(plain, name, folder, "command"))
            rows[name, scale] = {
                **{"feature": name, "scale": scale, "peak_mb": round(ours.peak_mb)},
                **{"plain_peak_mb": round(theirs.peak_mb), "command_seconds": seconds(ours.seconds)},
                "plain_command_seconds": seconds(theirs.seconds),
                "plain_python_seconds": seconds(float(theirs.output.split()[-1])),
            }
            print(*rows[name, scale].values(), flush=True)
    logging.disable(logging.INFO)
    for name, words, _ in chosen:
        in_python(filled(words, name, folders[1], "first"))
        for scale, folder in folders.items():
            rows[name, scale]["python_seconds"] = seconds(in_python(filled(words, name, folder, "python")))
            print(*rows[name, scale].values(), flush=True)
    return list(rows.values())


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", default="", help="a pattern for the features' names; later ones need ce or spe")
    parser.add_argument("--output", type=Path, help="a CSV file for the results")
    parser.add_argument("--generate", type=Path, help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.generate:
        return [generate(options.generate / str(scale), scale) for scale in SCALES]
    with tempfile.TemporaryDirectory() as root:
        run(__file__, "--generate", root)
        chosen = [feature for feature in features() if re.search(options.only, feature[0])]
        rows = measure(chosen, {scale: Path(root, str(scale)) for scale in SCALES})
    if options.output:
        environment = describe_environment()
        origin = {"commit": environment["commit"], "hardware": environment["hardware"]["cpu"]}
        write_csv(options.output, [row | origin for row in rows])


if __name__ == "__main__":
    main()
