"""Measured errors against the theorems' bounds."""

from pathlib import Path
from typing import Any

import numpy as np

from ltlearn.evaluation.study_plots import panels
from ltlearn.theory.self_supervision import LINEAR_ERROR_FLOOR, VarianceMixture
from ltlearn.theory.unlabeled import PseudoLabeledMixture


def plot_theorems(file: str | Path) -> Path:
    """A PNG with one panel for each theorem."""
    with panels(Path(file), "The bounds of Yang and Xu (2020), dashed, and simulations", columns=3) as (row,):
        for draw, axes in zip((_unlabeled, _linear, _self_supervised), row, strict=True):
            draw(axes)
            axes.legend()
    return Path(file)


def _unlabeled(axes: Any) -> None:
    deltas = np.linspace(0, 0.8, 200)
    for positives, negatives in ((1000, 1000), (100, 1900)):
        mixture = PseudoLabeledMixture(positives, negatives)
        (line,) = axes.plot(
            deltas, mixture.miss_rate(mixture.simulate(), deltas), label=f"pool of {positives} + {negatives}"
        )
        axes.plot(deltas, mixture.miss_bound(deltas), "--", color=line.get_color())
    axes.set(title="Theorem 1", xlabel="delta", ylabel="chance to miss by more than delta")


def _linear(axes: Any) -> None:
    biases = np.linspace(0.05, 4, 25)
    for positives in (100, 20):
        mixture = VarianceMixture(dimensions=20, positives=positives, negatives=200 - positives)
        (line,) = axes.plot(biases, mixture.linear_error(biases), label=f"{mixture.positive_share:.0%} positive, exact")
        axes.plot(biases, mixture.simulate_linear(biases), ".", color=line.get_color())
    axes.axhline(LINEAR_ERROR_FLOOR, linestyle="--", color="grey", label="lower bound")
    axes.set(title="Theorem 2", xlabel="bias", ylabel="error of a linear classifier", ylim=(0, 1))


def _self_supervised(axes: Any) -> None:
    dimensions = [5, 10, 20, 40, 60, 80, 120, 160, 240, 320]
    mixtures = [VarianceMixture(each) for each in dimensions]
    # The delta at which the bound holds for 95% of the training sets.
    deltas = [min(0.59, np.sqrt(8 * np.log(80) / (each.positives * each.dimensions))) for each in mixtures]
    bounds = [each.self_supervised_bound(delta)[0] for each, delta in zip(mixtures, deltas, strict=True)]
    errors = [np.quantile(each.simulate_self_supervised(), 0.95) for each in mixtures]
    (line,) = axes.plot(dimensions, errors, marker=".", label="95th percentile over training sets")
    axes.plot(dimensions, bounds, "--", color=line.get_color())
    axes.set(title="Theorem 3", xlabel="dimensions", ylabel="error with the self-supervised feature")
