"""Average precision of four libraries' defaults, by stratified 3-fold cross-validation on the same folds."""

import argparse
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
import small_tables
from table_worker import cross_validated, in_process

from ltlearn.runs.atomic import write_csv

LIBRARIES = ("ltlearn", "imbens", "lightgbm", "balanced_forest")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tables", choices=["suite", "held_out", "development"])
    parser.add_argument("--imbens", required=True, help="a Python that has imbalanced-ensemble and lightgbm")
    parser.add_argument("--repeats", type=int, default=5)
    small_tables.add_arguments(parser)
    options = parser.parse_args()

    with tempfile.TemporaryDirectory() as folder:
        rows, files = [], []
        for name, values, labels in getattr(small_tables, options.tables)(options):
            files.append(Path(folder, f"{name}.npz"))
            np.savez(files[-1], values.astype(float), labels.astype(int))
            rows.append({"table": name, "rows": len(labels), "rare_rows": int(labels.sum())})
        rows.append({"table": "mean"})
        for library in LIBRARIES:
            results = in_process(options.imbens, cross_validated, files=files, library=library, repeats=options.repeats)
            means = [np.mean([fold["ap"] for fold in folds]) for folds in results]
            for row, mean in zip(rows, [*means, np.mean(means)], strict=True):
                row[library] = round(float(mean), 4)
    print(pd.DataFrame(rows).to_string(index=False))
    if options.output:
        write_csv(options.output, rows)


if __name__ == "__main__":
    main()
