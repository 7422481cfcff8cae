"""Gathers the full-length runs of the studies in `results/` into `results/full_length.csv`."""

from recorded import RESULTS, config_of, runs_of

from ltlearn.runs.atomic import write_csv


def line(run):
    words, dataset = dict(word.split("=") for word in run["overrides"].split()), config_of(run["overrides"])["dataset"]
    return {
        "experiment": words.pop("experiment"),
        "overrides": " ".join(f"{key}={value}" for key, value in words.items() if key != "dataset"),
        "dataset": dataset["name"],
        "imbalance_ratio": dataset["imbalance_ratio"],
        "epochs": run["train/epochs"],
        "seed": run["seed"],
        "accuracy": run["test/accuracy"],
        "seconds": round(float(run["train/seconds"])),
        **{key: run[key] for key in ("threads", "hardware", "commit")},
    }


if __name__ == "__main__":
    write_csv(
        RESULTS / "full_length.csv", [line(run) for study in ("full_length", "recipes") for run in runs_of(study)]
    )
