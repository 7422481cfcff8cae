"""`experiment=fast` on CIFAR-100-LT, beside the time that the plain loop needs for BBN's 200 epochs, in one run.

That time is worked out from the plain loop's better speed, which is measured before and after.
"""

import argparse
from pathlib import Path
from statistics import fmean

from measuring import run
from train_speed import baseline, trained

from ltlearn.runs.atomic import write_json

BBN_PASSES = 200 * 2  # over each training image
KEPT = ("test/accuracy", "test/many", "test/medium", "test/few", "test/ece", "train/seconds", "train/epochs")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--output", type=Path, help="a JSON file for the results")
    options, rows = parser.parse_args(), []

    run("-m", "ltlearn.vision.kernels")  # they compile once per installation
    before = baseline("bbn", None, workers=2)
    for seed in range(options.seeds):
        metrics, record, *_ = trained("experiment=fast", f"seed={seed}")
        rows.append({"seed": seed} | {key: round(metrics[key], 4) for key in KEPT})
        print(rows[-1], flush=True)
    speed, _ = max(before, baseline("bbn", None, workers=0))
    plain_seconds = BBN_PASSES * metrics["train/size"] / speed
    summary = {
        "parameters": metrics["train/parameters"],
        "mean_accuracy": round(fmean(row["test/accuracy"] for row in rows), 4),
        "baseline_images_per_second": round(speed),
        "baseline_seconds": round(plain_seconds),
        "ratio": round(plain_seconds / fmean(row["train/seconds"] for row in rows), 1),
    }
    print(summary)
    if options.output:
        environment = {key: record[key] for key in ("commit", "versions", "hardware")}
        write_json(options.output, {**summary, **environment, "rows": rows})


if __name__ == "__main__":
    main()
