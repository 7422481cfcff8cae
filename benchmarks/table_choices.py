"""The evidence for the defaults on tables: average precision on development data, which no reported test uses."""

import argparse
import warnings

import numpy as np
import small_tables
from sklearn.datasets import make_classification
from sklearn.ensemble import AdaBoostClassifier
from sklearn.model_selection import StratifiedKFold
from sklearn.neural_network import MLPClassifier
from sklearn.preprocessing import scale
from sklearn.tree import DecisionTreeClassifier
from table_worker import MEMBERS, measure

from ltlearn.runs.atomic import write_csv
from ltlearn.tabular import SelfPacedEnsembleClassifier
from ltlearn.tabular.datasets import checkerboard

OF_BLEND = [{}, {"k_bins": 20}, {"majority_ratio": 1}, {"majority_ratio": 5}, {"repeat_rows": False}]
OF_OTHERS = [{}, {"repeat_rows": False}, {"bootstrap": True}, {"bin_range": "unit"}, {"keep_first": False}]
ON_THE_CHECKERBOARD = {
    "adaboost of stumps": AdaBoostClassifier(n_estimators=10),
    "adaboost of depth 10": AdaBoostClassifier(DecisionTreeClassifier(max_depth=10), n_estimators=10),
    "mlp at rate 0.001": MLPClassifier(128, learning_rate_init=0.001),
    "mlp at rate 0.01": MLPClassifier(128, learning_rate_init=0.01),
}


def folds(tables):
    for _, rows, labels in tables:
        rows, labels = rows.astype(float), labels.astype(int)
        for train, held in StratifiedKFold(3, shuffle=True, random_state=2).split(rows, labels):
            yield rows[train], labels[train], rows[held], labels[held]


def synthetic():
    for seed in (1, 2, 3):  # the speed benchmark's table has seed 0
        rows, labels = make_classification(400_000, 30, n_informative=15, weights=[0.995], flip_y=0, random_state=seed)
        yield rows[:250_000], labels[:250_000], rows[250_000:], labels[250_000:]


def checkerboards():
    for seed in (100, 101):
        table = checkerboard(split_seed=seed)
        train, held = (table.given_parts == part for part in (0, 1))
        yield scale(table.values)[train], table.labels[train], scale(table.values)[held], table.labels[held]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    small_tables.add_arguments(parser)
    options, rows = parser.parse_args(), []
    warnings.simplefilter("ignore")

    def compare(name, member, settings, data):
        row = {"member": name, "change": " ".join(f"{key}={value}" for key, value in settings.items()) or "none"}
        for kind, splits in data.items():
            models = (SelfPacedEnsembleClassifier(member, random_state=seed, **settings) for seed in range(len(splits)))
            scores = [measure(model, *split)["ap"] for model, split in zip(models, splits, strict=True)]
            row[kind] = round(float(np.mean(scores)), 4)
        rows.append(row)
        print(row, flush=True)

    data = {"small_tables": list(folds(small_tables.development(options))), "synthetic": list(synthetic())}
    for settings in OF_BLEND:
        compare("blend", None, settings, data)
    for name, member in MEMBERS.items():
        for settings in OF_OTHERS:
            compare(name, member(), settings, data)
    for name, member in ON_THE_CHECKERBOARD.items():
        compare(name, member, {}, {"checkerboard": list(checkerboards())})
    if options.output:
        write_csv(options.output, rows)


if __name__ == "__main__":
    main()
