"""Training speed on CIFAR-100-LT: the command line beside the plain loop, in one run.

Ours is all training images over `train/seconds`, which includes the Trainer's set-up, checkpoints and
logging. The baseline runs before and after, with and without workers, and its best figure counts.
"""

import argparse
import csv
import json
import tempfile
from pathlib import Path

from measuring import run

HERE = Path(__file__).parent


def baseline(experiment, root, workers):
    options = ["--root", root] if root else []
    output, _, memory = run(HERE / "plain_loop.py", experiment, "--workers", workers, *options)
    return float(output.split()[-1]), memory


def ours(experiment, root, epochs, precision):
    with tempfile.TemporaryDirectory() as folder:
        overrides = [f"trainer.max_epochs={epochs}", f"trainer.precision={precision}", "trainer.accelerator=cpu"]
        overrides += [f"dataset.root={root}"] if root else []
        *_, memory = run(
            "-m", "ltlearn", f"experiment={experiment}", "dataset=cifar100_lt", f"output_dir={folder}", *overrides
        )
        history = csv.DictReader(Path(folder, "history.csv").read_text().splitlines())
        images = sum(float(row["train/images_per_second"]) * float(row["train/epoch_seconds"]) for row in history)
        seconds = json.loads(Path(folder, "metrics.json").read_text())["train/seconds"]
        record = json.loads(Path(folder, "run.json").read_text())
    return images / seconds, memory, {key: record[key] for key in ("versions", "hardware")}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--root", help="CIFAR-100; by default below $LTLEARN_DATA")
    parser.add_argument("--experiments", nargs="+", default=["ldam_drw", "bbn"])
    parser.add_argument("--precisions", nargs="+", default=["auto", "32-true"])
    parser.add_argument("--epochs", type=int, default=3)
    parser.add_argument("--output", type=Path, help="a JSON file for the results")
    options = parser.parse_args()

    run("-m", "ltlearn.vision.kernels")  # they compile once per installation
    rows = []
    for experiment in options.experiments:
        before = baseline(experiment, options.root, workers=2)
        measured = {each: ours(experiment, options.root, options.epochs, each) for each in options.precisions}
        plain, plain_memory = max(before, baseline(experiment, options.root, workers=0))
        for precision, (speed, memory, _) in measured.items():
            rows.append(
                {
                    "experiment": experiment,
                    "precision": precision,
                    "images_per_second": round(speed),
                    "baseline_images_per_second": round(plain),
                    "ratio": round(speed / plain, 2),
                    "peak_mb": round(memory),
                    "baseline_peak_mb": round(plain_memory),
                }
            )
            print(", ".join(f"{key} {value}" for key, value in rows[-1].items()), flush=True)
    environment = measured[precision][2]
    print(environment["hardware"])
    if options.output:
        options.output.write_text(json.dumps({"epochs": options.epochs, **environment, "rows": rows}, indent=2) + "\n")


if __name__ == "__main__":
    main()
