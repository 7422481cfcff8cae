"""Table runs with the default settings through the command line, start to end: a small one, and PaySim's shape."""

import argparse
import json
import sys
import tempfile
from pathlib import Path

import duckdb
from measuring import run

from ltlearn.runs.atomic import write_json
from ltlearn.runs.environment import describe_environment

PAYSIM_ROWS = 6_362_620
# Generated payments under PaySim's header. About 0.13% are fraud: mostly transfers that empty the account.
PAYMENTS = """
COPY (
    SELECT i * 743 // $rows + 1 AS step, type, amount, 'C' || hash(i) % 2000000000 AS nameOrig,
        old AS oldbalanceOrg, greatest(round(old - amount, 2), 0) AS newbalanceOrig,
        'M' || hash(-i) % 2000000000 AS nameDest, dest AS oldbalanceDest, round(dest + amount, 2) AS newbalanceDest,
        (luck < CASE WHEN type = 'TRANSFER' AND amount > 4 * old THEN 0.02 ELSE 0.0001 END)::INT AS isFraud,
        0 AS isFlaggedFraud
    FROM (
        SELECT i, ['CASH_IN', 'CASH_OUT', 'DEBIT', 'PAYMENT', 'TRANSFER'][1 + (hash(i, 1) % 5)::INT] AS type,
            round(exp(6 + hash(i, 2) % 8000 / 1000), 2) AS amount, round(exp(6 + hash(i, 3) % 9000 / 1000), 2) AS old,
            round(exp(hash(i, 4) % 16000 / 1000), 2) AS dest, hash(i, 5) % 1000000 / 1e6 AS luck
        FROM range($rows) AS numbers(i)
    )
) TO $file
"""


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--output", type=Path, help="a JSON file for the results")
    options, rows = parser.parse_args(), []

    def measure(name, *overrides):
        _, seconds, peak = run("-m", "ltlearn", *overrides)
        rows.append({"job": name, "seconds": round(seconds, 1), "peak_mb": round(peak)})
        print(rows[-1], flush=True)

    with tempfile.TemporaryDirectory() as folder:
        for name, size in (("small", 60_000), ("tenth", PAYSIM_ROWS // 10), ("whole", PAYSIM_ROWS)):
            # In a process of its own, since a child's peak memory starts from its parent's.
            run(__file__, "--generate", size, f"{folder}/{name}.csv")
        table = ("dataset=table", "dataset.target=isFraud")
        run("-m", "ltlearn", *table, f"dataset.root={folder}/small.csv", f"output_dir={folder}/first")  # compiles
        measure("train, checkerboard", "experiment=spe", f"output_dir={folder}/checkerboard")
        for name in ("tenth", "whole"):
            measure(f"train, {name}", *table, f"dataset.root={folder}/{name}.csv", f"output_dir={folder}/{name}")
        for name in ("tenth", "whole"):
            files = (f"run={folder}/whole", f"input={folder}/{name}.csv", f"output={folder}/predictions.csv")
            measure(f"predict, {name}", "task=predict", *files)
        rare_rows = 5 * json.loads(Path(folder, "whole/metrics.json").read_bytes())["test/rare_rows"]
    if options.output:
        write_json(
            options.output, {"rows": PAYSIM_ROWS, "rare_rows": rare_rows, **describe_environment(), "jobs": rows}
        )


if __name__ == "__main__":
    if sys.argv[1:2] == ["--generate"]:
        duckdb.execute(PAYMENTS, {"rows": int(sys.argv[2]), "file": sys.argv[3]})
    else:
        main()
