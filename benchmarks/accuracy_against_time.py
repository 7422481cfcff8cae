"""Plots the accuracy of each run on CIFAR-100-LT in `results/` against its training time on this machine.

Those runs shared their cores, on several machines. So each is timed here for a few steps, as a study's estimate is.
"""

import argparse
import json

from matplotlib.ticker import LogLocator
from recorded import RESULTS, config_of, runs_of

from ltlearn.evaluation.study_plots import panels
from ltlearn.runs.atomic import write_json
from ltlearn.runs.environment import describe_environment
from ltlearn.vision.stages.job import ImageJob

FILE = RESULTS / "accuracy_against_time.json"
SHORT, FULL = "Published methods, ResNet-32, 20 epochs", "Published methods, ResNet-32, 200 epochs"
OWN, PRETRAINED = "ltlearn's recipes, from scratch", "ltlearn's recipes, on a pretrained backbone"
MARKERS = {SHORT: "o", FULL: "s", OWN: "D", PRETRAINED: "^"}


def recorded():
    """Each run's group, label, overrides and accuracy."""
    for study, group in (("stages", SHORT), ("methods", SHORT), ("full_length", FULL), ("recipes", OWN)):
        for run in runs_of(study):
            is_pretrained = config_of(run["overrides"])["model"].get("pretrained")
            yield PRETRAINED if is_pretrained else group, run["row"], run["overrides"], float(run["test/accuracy"])
    fast = json.loads((RESULTS / "fast_recipe.json").read_bytes())
    yield OWN, "fast", "experiment=fast dataset=cifar100_lt", fast["mean_accuracy"]


def measure():
    points = []
    for group, label, overrides, accuracy in dict.fromkeys(recorded()):
        seconds = sum(ImageJob(config_of(overrides)).estimate({}).values())
        points.append({"group": group, "label": label, "accuracy": accuracy, "seconds": round(seconds)})
        print(points[-1], flush=True)
    write_json(FILE, {**describe_environment(), "points": points})


def draw():
    record = json.loads(FILE.read_bytes())
    with panels(FILE.with_suffix(".png"), "CIFAR-100-LT at imbalance 100, last epoch") as ((axes,),):
        axes.figure.set_size_inches(8.5, 5.5)
        for group, marker in MARKERS.items():
            if points := [each for each in record["points"] if each["group"] == group]:
                places = {each["label"]: (each["seconds"] / 60, 100 * each["accuracy"]) for each in points}
                axes.scatter(*zip(*places.values(), strict=True), marker=marker, label=group)
                for label, place in uncrowded(places):
                    axes.annotate(label, place, (6, -3), textcoords="offset points", fontsize=8)
        cores = f"{record['hardware']['cpu']}, threads: {record['hardware']['torch_threads']}"
        axes.set(xscale="log", xlabel=f"Minutes of training, estimated ({cores})", ylabel="Top-1, %")
        axes.xaxis.set_major_locator(LogLocator(subs=(1, 2, 5)))
        axes.xaxis.set_major_formatter("{x:g}")
        axes.minorticks_off()
        axes.margins(x=0.2)
        axes.grid(alpha=0.3)
        axes.legend(loc=(0.02, 0.6), fontsize=8)


def uncrowded(places):
    """The best first, less those whose label would cover an earlier one."""
    shown = []
    for label, (minutes, percent) in sorted(places.items(), key=lambda item: -item[1][1]):
        if not any(above - percent < 2 and 0.6 < minutes / other < 1.7 for other, above in shown):
            shown.append((minutes, percent))
            yield label, shown[-1]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--redraw", action="store_true", help="keep the recorded times")
    if not parser.parse_args().redraw:
        measure()
    draw()
