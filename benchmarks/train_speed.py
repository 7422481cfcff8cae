"""Training speed on CIFAR-100-LT: the command line beside the plain loop, in one run.

Ours is all training images over `train/seconds`, which includes the Trainer's set-up, checkpoints and
logging. The baseline runs before and after, with and without workers, and its best figure counts.
"""

import argparse
import tempfile
from pathlib import Path

from measuring import run

from ltlearn.runs import Run
from ltlearn.runs.atomic import read_csv, write_json

HERE = Path(__file__).parent


def baseline(experiment, root, workers):
    options = ["--root", root] if root else []
    output, _, memory = run(HERE / "plain_loop.py", experiment, "--workers", workers, *options)
    return float(output.split()[-1]), memory


def trained(*overrides):
    """The metrics, record, history and peak memory of a run through the command line."""
    with tempfile.TemporaryDirectory() as folder:
        words = ("dataset=cifar100_lt", "trainer.accelerator=cpu", f"output_dir={folder}", *overrides)
        memory, finished = run("-m", "ltlearn", *words).peak_mb, Run.open(folder)
        return finished.metrics, finished.record, read_csv(finished.path / "history.csv"), memory


def ours(experiment, root, epochs, precision):
    overrides = [f"experiment={experiment}", f"trainer.max_epochs={epochs}", f"trainer.precision={precision}"]
    metrics, record, history, memory = trained(*overrides, *([f"dataset.root={root}"] if root else []))
    images = sum(float(row["train/images_per_second"]) * float(row["train/epoch_seconds"]) for row in history)
    return images / metrics["train/seconds"], memory, {key: record[key] for key in ("commit", "versions", "hardware")}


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
        write_json(options.output, {"epochs": options.epochs, **environment, "rows": rows})


if __name__ == "__main__":
    main()
