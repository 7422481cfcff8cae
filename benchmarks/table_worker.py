"""One side of a table benchmark, in a process of its own, because imbalanced-ensemble needs an older scikit-learn."""

import json
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
from lightgbm import LGBMClassifier
from sklearn.ensemble import AdaBoostClassifier
from sklearn.metrics import average_precision_score
from sklearn.model_selection import RepeatedStratifiedKFold
from sklearn.tree import DecisionTreeClassifier

MEMBERS = {
    "tree": lambda: DecisionTreeClassifier(max_depth=10),
    "adaboost": lambda: AdaBoostClassifier(n_estimators=10),
    "lightgbm": lambda: LGBMClassifier(n_estimators=10, verbose=-1, n_jobs=0),  # as many threads as OpenMP has
}


def model(library, member, seed):
    """The member `default` leaves every setting as the library has it."""
    if library == "lightgbm":
        return LGBMClassifier(random_state=seed, verbose=-1, n_jobs=0)
    if library == "balanced_forest":
        from imblearn.ensemble import BalancedRandomForestClassifier

        return BalancedRandomForestClassifier(random_state=seed)
    if library == "imbens":
        from imbens.ensemble import SelfPacedEnsembleClassifier
    else:
        from ltlearn.tabular import SelfPacedEnsembleClassifier
    settings = {} if member == "default" else {"estimator": MEMBERS[member](), "n_estimators": 10, "k_bins": 20}
    if library == "ltlearn_bootstrap":
        settings["bootstrap"] = True
    return SelfPacedEnsembleClassifier(random_state=seed, **settings)


def measure(classifier, train_rows, train_labels, test_rows, test_labels):
    started = time.perf_counter()
    classifier.fit(train_rows, train_labels)
    fitted = time.perf_counter()
    scores = classifier.predict_proba(test_rows)[:, 1]
    predicted = time.perf_counter()
    return {"fit": fitted - started, "predict": predicted - fitted, "ap": average_precision_score(test_labels, scores)}


def held_out(file, library, member, seeds):
    """A first, untimed fit on a few rows loads the code."""
    arrays = list(np.load(file).values())
    step = len(arrays[0]) // 20_000 + 1
    measure(model(library, member, 0), *(array[::step] for array in arrays))
    return [measure(model(library, member, seed), *arrays) for seed in range(seeds)]


def cross_validated(files, library, repeats):
    results = []
    for file in files:
        rows, labels = np.load(file).values()
        folds = RepeatedStratifiedKFold(n_splits=3, n_repeats=repeats, random_state=0).split(rows, labels)
        results.append(
            [
                measure(model(library, "default", seed), rows[train], labels[train], rows[test], labels[test])
                for seed, (train, test) in enumerate(folds)
            ]
        )
    return results


def in_process(imbens_python, function, **arguments):
    python = imbens_python if arguments["library"] == "imbens" else sys.executable
    command = [python, "-W", "ignore", Path(__file__), function.__name__, json.dumps(arguments, default=str)]
    return json.loads(subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout.splitlines()[-1])


if __name__ == "__main__":
    print(
        json.dumps({"held_out": held_out, "cross_validated": cross_validated}[sys.argv[1]](**json.loads(sys.argv[2])))
    )
