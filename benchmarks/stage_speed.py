"""Each stage's images per second beside plain cross-entropy's, in one process, on part of CIFAR-100-LT.

Plain cross-entropy runs twice. Each figure is the best of the stage's epochs. MoCo sends each image forward twice
and backward once, which counts as 4/3 of a pass; re-balancing has only the forward third.
"""

import argparse
import tempfile
from pathlib import Path

import ltlearn
from ltlearn.runs.atomic import read_csv, write_json
from ltlearn.runs.environment import describe_environment

COMMON = ("experiment=ce", "dataset=cifar100_lt", "dataset.max_per_class=100", "trainer.max_epochs=4")
STAGES = ("pretrain=rotation", "unlabeled=left_out", "unlabeled.size=0.5", "rebalance=crt", "rebalance.epochs=6")


def speeds(*overrides):
    with tempfile.TemporaryDirectory() as folder:
        history = read_csv(ltlearn.run(*COMMON, *overrides, f"output_dir={folder}").path / "history.csv")
    return {
        stage: max(float(row["train/images_per_second"]) for row in history if row["stage"] == stage)
        for stage in {row["stage"] for row in history}
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--output", type=Path, help="a JSON file for the results")
    options, first, second = parser.parse_args(), speeds(*STAGES), speeds("pretrain=moco", "pretrain.epochs=4")
    plain = max(first["teacher"], second["fit"])
    measured = {
        "ce": (plain, 1),
        "rotation": (first["pretrain"], 1),
        "moco": (second["pretrain"] / 2, 4 / 3),  # the history counts both views
        "with a pool": (first["fit"], 1),
        "crt": (first["rebalance"], 1 / 3),
    }
    rows = [
        {"stage": name, "images_per_second": round(speed), "share_of_ce": round(speed * passes / plain, 2)}
        for name, (speed, passes) in measured.items()
    ]
    print(*rows, sep="\n")
    if options.output:
        write_json(options.output, {**describe_environment(), "rows": rows})


if __name__ == "__main__":
    main()
