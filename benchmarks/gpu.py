"""Checks and times the GPU paths on CIFAR-100-LT, which must be below $LTLEARN_DATA. It exits with 1 if a check fails.

Speeds leave out the first four epochs, in which the step is compiled and recorded; `seconds` counts them.
"""

import argparse
import contextlib
import sys
import tempfile
from pathlib import Path
from unittest import mock

import torch
from measuring import run

import ltlearn
from ltlearn.runs.atomic import read_csv, write_json
from ltlearn.runs.environment import describe_environment
from ltlearn.vision.stages.history import History

PATHS = {"plain": "trainer.compile=false", "compiled": "trainer.compile=true"}
DATA, SETTLING_EPOCHS = "dataset=cifar100_lt", 4


@contextlib.contextmanager
def refusing_to_wait():
    """From the sixth step of a settled epoch to the sixtieth, an operator that waits for the device raises."""
    original = History.on_train_batch_end

    def watch(history, trainer, module, outputs, batch, batch_idx):
        torch.cuda.set_sync_debug_mode(
            "error" if trainer.current_epoch >= SETTLING_EPOCHS and 5 <= batch_idx < 60 else 0
        )
        original(history, trainer, module, outputs, batch, batch_idx)

    with mock.patch.object(History, "on_train_batch_end", watch):
        yield
    torch.cuda.set_sync_debug_mode(0)


def train(experiment, path, epochs, folder):
    with refusing_to_wait():
        words = (f"experiment={experiment}", PATHS[path], f"trainer.max_epochs={epochs}", "trainer.accelerator=cuda")
        finished = ltlearn.run(DATA, *words, f"output_dir={folder}/{experiment}-{path}")
    history = read_csv(finished.path / "history.csv")
    settled = [float(row["train/images_per_second"]) for row in history[SETTLING_EPOCHS:]]
    return {
        "images_per_second": len(settled) / sum(1 / speed for speed in settled),
        "seconds": finished.metrics["train/seconds"],
        "last_loss": float(history[-1]["train/loss"]),
        "accuracy": finished.metrics["test/accuracy"],
    }


def study_seconds(at_once, epochs, folder):
    words = (
        "study.only_rows=[CE]",
        "study.seeds=[0,1,2,3]",
        f"trainer.max_epochs={epochs}",
        f"study.at_once={at_once}",
    )
    return run("-m", "ltlearn", "task=study", "study=stages", *words, f"output_dir={folder}/study-{at_once}").seconds


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--epochs", type=int, default=20)
    parser.add_argument("--output", type=Path, help="a JSON file for the results")
    options, rows, failures = parser.parse_args(), [], []
    if not torch.cuda.is_available():
        sys.exit("This needs a CUDA device.")
    with tempfile.TemporaryDirectory() as folder:
        for experiment in ("ldam_drw", "bbn"):
            loop = (Path(__file__).with_name("plain_loop.py"), experiment, "--device=cuda", "--steps=75")
            baseline = max(float(run(*loop, f"--workers={workers}").output.split()[-1]) for workers in (4, 8))
            plain, compiled = both = [train(experiment, path, options.epochs, folder) for path in PATHS]
            for path, figures in zip(PATHS, both, strict=True):
                ratio = figures["images_per_second"] / baseline
                rows.append({"experiment": experiment, "path": path, "baseline": baseline, "ratio": ratio, **figures})
            # Rounding differs, so the two agree only as two seeds would.
            if (
                abs(compiled["last_loss"] / plain["last_loss"] - 1) > 0.1
                or abs(compiled["accuracy"] - plain["accuracy"]) > 0.03
            ):
                failures.append(f"{experiment} trains differently when compiled")
        shared = {
            f"four_runs_{count}_at_once_seconds": study_seconds(count, options.epochs, folder) for count in (1, 4)
        }
    print(*rows, shared, sep="\n")
    if options.output:
        write_json(options.output, {**describe_environment(), "epochs": options.epochs, "rows": rows, **shared})
    sys.exit("; ".join(failures) or 0)


if __name__ == "__main__":
    main()
