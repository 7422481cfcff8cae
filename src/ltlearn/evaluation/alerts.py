"""Figures for a classifier that raises alerts, with bootstrap intervals.

With two classes they describe the rare one. With more, the ranking figures and F1 are means over the classes.
"""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from ltlearn.evaluation.classification import ClassTally
from ltlearn.runs import Metrics, RunFolder
from ltlearn.runs.atomic import write_csv

CONFIDENCE = 0.95
# The bootstrap merges rows whose scores lie between the same two of this many positive rows' scores.
BOOTSTRAP_LEVELS = 2_000
CURVE_STEPS = 200


@dataclass(frozen=True)
class Outcomes:
    probabilities: np.ndarray  # (rows, classes)
    labels: np.ndarray
    predicted: np.ndarray
    rare: int
    groups: np.ndarray | None = None  # rows of one group are resampled together

    def take(self, rows: np.ndarray) -> Self:
        per_row = {name: value[rows] for name, value in vars(self).items() if isinstance(value, np.ndarray)}
        return replace(self, **per_row)

    def metrics(self, split: str, top_k: int | None = None, resamples: int = 0) -> Metrics:
        """Without `top_k`, there are as many top alerts as rare rows."""
        rare_rows = int((self.labels == self.rare).sum())
        metrics: Metrics = {"size": len(self.labels), "rare_rows": rare_rows}
        if len(self.labels):
            metrics["top_k"] = k = min(top_k or rare_rows, len(self.labels))
            exact = _Cells.of(self, k, len(self.labels))
            figures = exact.figures(exact.counts, k)
            metrics |= figures
            if resamples:
                metrics |= self._intervals(k if top_k else None, k, resamples)
        return {f"{split}/{name}": value for name, value in metrics.items()}

    def write(self, folder: RunFolder, class_names: Sequence[str], train_counts: Sequence[int]) -> None:
        tallies = (self.labels, self.predicted, self.labels[self.predicted == self.labels])
        support, flagged, correct = (np.bincount(labels, minlength=len(class_names)) for labels in tallies)
        tally = ClassTally(support, flagged, correct, np.zeros(0))
        write_csv(folder.per_class, tally.per_class(class_names, train_counts))
        write_csv(folder.precision_recall, self.precision_recall())

    def precision_recall(self) -> list[dict[str, float]]:
        """Points of the rare class's curve, from the highest threshold down: the first and last at each recall."""
        cuts, alerts, found = _curve(self.probabilities[:, self.rare], self.labels == self.rare)
        steps = np.flatnonzero(np.diff(found, prepend=0))
        steps = steps[np.linspace(0, len(steps) - 1, min(len(steps), CURVE_STEPS)).round().astype(int)]
        kept = np.unique(np.concatenate([steps, (steps - 1).clip(0), [len(cuts) - 1]]))
        points = np.column_stack([cuts, found / alerts, found / found[-1]])[kept].tolist()
        return [dict(zip(("threshold", "precision", "recall"), point, strict=True)) for point in points]

    def _intervals(self, fixed_k: int | None, k: int, resamples: int) -> Metrics:
        """Percentile intervals of the Poisson bootstrap (Hanley and MacGibbon 2006), which can resample whole cells."""
        cells, rng = _Cells.of(self, k, BOOTSTRAP_LEVELS), np.random.default_rng(0)
        if self.groups is not None:
            _, group = np.unique(self.groups, return_inverse=True)
        draws = []
        for _ in range(resamples):
            if self.groups is None:
                counts = rng.poisson(cells.counts)
            else:
                counts = np.bincount(cells.of_row, rng.poisson(1, group.max() + 1)[group])
            draws.append(cells.figures(counts, fixed_k))
        tail = 50 * (1 - CONFIDENCE)
        with warnings.catch_warnings(action="ignore", category=RuntimeWarning):  # a figure may never be defined
            low, high = np.nanpercentile([list(draw.values()) for draw in draws], [tail, 100 - tail], axis=0).tolist()
        ends = {"low": low, "high": high}
        return {f"{name}_{end}": ends[end][place] for place, name in enumerate(draws[0]) for end in ends}


@dataclass(frozen=True)
class _Cells:
    """Rows that no figure but the Brier score tells apart, merged. A million rows become a few thousand cells."""

    levels: dict[int, np.ndarray]  # by class: the rank of each cell's score, 0 for the highest
    labels: np.ndarray
    predicted: np.ndarray
    squared_error: np.ndarray
    counts: np.ndarray
    of_row: np.ndarray
    rare: int
    n_classes: int

    @classmethod
    def of(cls, outcomes: Outcomes, k: int, most_levels: int) -> Self:
        probabilities, labels, rare = outcomes.probabilities, outcomes.labels, outcomes.rare
        size, n_classes = probabilities.shape
        ranked = [rare] if n_classes == 2 else range(n_classes)
        levels = {label: _levels(probabilities[:, label], labels == label, k, most_levels) for label in ranked}
        errors = sum(np.square(probabilities[:, label] - (labels == label)) for label in ranked)
        if n_classes == 2:
            keys = 4 * levels[rare] + 2 * labels + outcomes.predicted
            of_row = (np.cumsum(np.bincount(keys) > 0) - 1)[keys]
        else:
            of_row = np.arange(size)
        counts = np.bincount(of_row)
        example = np.empty(len(counts), int)
        example[of_row] = np.arange(size)
        levels = {label: of_label[example] for label, of_label in levels.items()}
        mean_errors = np.bincount(of_row, errors) / counts
        return cls(levels, labels[example], outcomes.predicted[example], mean_errors, counts, of_row, rare, n_classes)

    def figures(self, counts: np.ndarray, k: float | None) -> dict[str, float]:
        """NaN for what these rows leave undefined. Means leave out the classes that they lack."""
        support, flagged, correct = (
            np.bincount(classes, weights, self.n_classes)
            for classes, weights in (
                (self.labels, counts),
                (self.predicted, counts),
                (self.labels, counts * (self.labels == self.predicted)),
            )
        )
        size, present = support.sum(), support > 0
        scored = [label for label in self.levels if present[label]]
        with np.errstate(invalid="ignore", divide="ignore"), warnings.catch_warnings(action="ignore"):
            ranking = {label: self._ranking(label, counts, k or support[self.rare]) for label in self.levels}
            recall = correct / support
            spread = np.sqrt((size**2 - flagged @ flagged) * (size**2 - support @ support))
            has_contrast = present.sum() > 1
            figures = {
                "aucprc": np.mean([ranking[label][0] for label in scored]),
                "roc_auc": np.mean([ranking[label][1] for label in scored]),
                "precision_at_k": ranking[self.rare][2],
                "precision": correct[self.rare] / flagged[self.rare],
                "recall": recall[self.rare],
                "f1": np.mean((2 * correct / (support + flagged))[scored]),
                "gmean": np.exp(np.log(recall[present]).mean()) if has_contrast else np.nan,
                "mcc": (size * correct.sum() - flagged @ support) / (spread or 1) if has_contrast else np.nan,
                "balanced_accuracy": recall[present].mean(),
                "brier": counts @ self.squared_error / size,
            }
        return {name: float(value) for name, value in figures.items()}

    def _ranking(self, label: int, counts: np.ndarray, k: float) -> tuple[float, float, float]:
        """Average precision, ROC AUC, and precision in the top k, where tied rows share the last places."""
        rows = np.bincount(self.levels[label], counts)
        hits = np.bincount(self.levels[label], counts * (self.labels == label))
        alerts, found = np.cumsum(rows), np.cumsum(hits)
        return (
            hits @ (found / np.maximum(alerts, 1)) / found[-1],
            (rows - hits) @ (found - hits / 2) / (found[-1] * (alerts[-1] - found[-1])),
            np.interp(k, np.append(0, alerts), np.append(0, found)) / np.minimum(k, alerts[-1]),
        )


def _levels(scores: np.ndarray, is_positive: np.ndarray, k: int, most: int) -> np.ndarray:
    """Only the order against the positive rows, and against the k-th row, matters. The grid serves the Brier score."""
    positive = np.unique(scores[is_positive])
    kth = np.partition(scores, -max(k, 1))[-max(k, 1)]
    edges = np.unique(np.concatenate([positive[:: len(positive) // most + 1], [kth], np.linspace(0, 1, 101)]))
    above = np.searchsorted(edges, scores).clip(max=len(edges) - 1)
    return 2 * (len(edges) - above) - (edges[above] == scores)


def _curve(scores: np.ndarray, is_positive: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each distinct score from the highest down, with the rows and the positive rows that reach it."""
    ordered, positive = np.sort(scores), np.sort(scores[is_positive])
    firsts = np.flatnonzero(np.diff(ordered, prepend=-np.inf))[::-1]
    cuts = ordered[firsts]
    return cuts, (len(ordered) - firsts).astype(float), (len(positive) - np.searchsorted(positive, cuts)).astype(float)


def published_figures(scores: np.ndarray, is_positive: np.ndarray) -> dict[str, float]:
    """As in the code of Liu et al. (2020): each figure at its own best threshold, and GM = sqrt(precision x recall)."""
    _, alerts, found = _curve(scores.astype(float), is_positive)
    hits, size = np.diff(found, prepend=0), len(scores)
    precision, recall, positives = found / alerts, found / found[-1], found[-1]
    spread = np.sqrt(alerts * (size - alerts) * positives * (size - positives))
    return {
        "aucprc": float(hits @ precision / positives),
        "f1": float(np.max(2 * found / (alerts + positives))),
        "gm": float(np.sqrt(precision * recall).max()),
        "mcc": float(np.max((size * found - alerts * positives) / np.where(spread > 0, spread, 1))),
    }
