"""Self-paced Ensemble's `fit` and `predict_proba` beside imbalanced-ensemble's, on two large tables.

Both get the same float64 arrays, the same member, 10 members and 20 bins; `default` compares the two libraries'
own defaults. Times are medians and average precision is a mean, over the seeds. imbalanced-ensemble bootstraps the rare
class, so ours is also run with `bootstrap=True`.
"""

import argparse
import os
import tempfile
from pathlib import Path
from statistics import geometric_mean, mean, median

import numpy as np
from sklearn.datasets import make_classification
from sklearn.model_selection import train_test_split
from table_worker import MEMBERS, held_out, in_process

from ltlearn.runs.atomic import write_json
from ltlearn.runs.environment import describe_environment
from ltlearn.tabular.public import kdd


def kdd_dos_vs_r2l(data_dir):
    table = kdd(data_dir / "kddcup99", "r2l")
    return np.ascontiguousarray(table.values, float), table.labels.astype(int)


def synthetic(_):
    return make_classification(3_000_000, 30, n_informative=15, weights=[0.998], flip_y=0, random_state=0)


TABLES = {"kdd_dos_vs_r2l": kdd_dos_vs_r2l, "synthetic": synthetic}


def compare(file, member, seeds, imbens_python):
    row = {}
    for library in ("imbens", "ltlearn", *["ltlearn_bootstrap"] * (member != "default")):
        runs = in_process(imbens_python, held_out, file=file, library=library, member=member, seeds=seeds)
        row |= {f"{library}_{step}_seconds": median(run[step] for run in runs) for step in ("fit", "predict")}
        row[f"{library}_ap"] = mean(run["ap"] for run in runs)
    for step in ("fit", "predict"):
        row[f"{step}_ratio"] = row[f"imbens_{step}_seconds"] / row[f"ltlearn_{step}_seconds"]
    return {key: round(value, 4) for key, value in row.items()}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--imbens", required=True, help="a Python that has imbalanced-ensemble and lightgbm")
    parser.add_argument("--data-dir", type=Path, default=os.environ.get("LTLEARN_DATA", "data"))
    parser.add_argument("--tables", nargs="+", default=list(TABLES), choices=TABLES)
    parser.add_argument("--members", nargs="+", default=list(MEMBERS), choices=[*MEMBERS, "default"])
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--output", type=Path, help="a JSON file for the results")
    options = parser.parse_args()

    rows = []
    for name in options.tables:
        values, labels = TABLES[name](options.data_dir)
        train, test = train_test_split(np.arange(len(labels)), test_size=0.2, stratify=labels, random_state=0)
        with tempfile.TemporaryDirectory() as folder:
            np.savez(file := Path(folder, "table.npz"), values[train], labels[train], values[test], labels[test])
            for member in options.members:
                cell = {"table": name, "train_rows": len(train), "member": member}
                rows.append(cell | compare(file, member, options.seeds, options.imbens))
                print(rows[-1], flush=True)
    means = {key: round(geometric_mean(row[key] for row in rows), 2) for key in ("fit_ratio", "predict_ratio")}
    print("Geometric means:", means)
    if options.output:
        write_json(options.output, {"seeds": options.seeds, **describe_environment(), **means, "rows": rows})


if __name__ == "__main__":
    main()
