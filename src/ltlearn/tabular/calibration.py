"""From a resampled model's scores to probabilities at the true class ratio."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.special import log_softmax, softmax

# Keeps the logarithm of a score of 0 finite, and every ranking as it was.
FLOOR = 1e-6
MAX_ROWS_PER_CLASS = 100_000


@dataclass(frozen=True, eq=False)
class Calibration:
    """softmax(slope * log(score + floor) + shifts). For two classes this is Platt's (1999) sigmoid of the log-odds."""

    slope: float
    shifts: np.ndarray
    floor: float = FLOOR

    @classmethod
    def fit(cls, scores: np.ndarray, labels: np.ndarray) -> Self:
        """`scores` is (rows, classes), from rows that the model has not seen."""
        from scipy.optimize import minimize  # slow to load, and prediction does without

        counts = np.bincount(labels, minlength=scores.shape[1])
        rows, weights = _thinned(scores, labels, counts)
        logs, labels = np.log(scores[rows].clip(0) + FLOOR), labels[rows]
        # Platt's soft targets, which keep the slope finite when the classes are separable.
        doubt = (1 / (counts + 2))[labels, None]
        targets = np.where(labels[:, None] == np.arange(len(counts)), 1 - doubt, doubt / (len(counts) - 1))
        weights = weights[:, None] / counts.min()

        def loss_and_gradient(parameters: np.ndarray) -> tuple[float, np.ndarray]:
            fitted = log_softmax(parameters[0] * logs + parameters[1:], axis=1)
            errors = weights * (np.exp(fitted) - targets)
            return -(weights * targets * fitted).sum(), np.append((errors * logs).sum(), errors.sum(0))

        bounds = [(1e-3, None)] + [(None, None)] * len(counts)
        start = np.append(0.5, np.log(counts / counts.max()))
        best = minimize(loss_and_gradient, start, jac=True, method="L-BFGS-B", bounds=bounds).x
        return cls(float(best[0]), best[1:])

    def __call__(self, scores: np.ndarray) -> np.ndarray:
        return softmax(self.slope * np.log(scores.clip(0) + self.floor) + self.shifts, axis=1)


def _thinned(scores: np.ndarray, labels: np.ndarray, counts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Of a large class, the hardest rows and evenly spaced easier ones, weighted to stand for all."""
    rows, weights = [], []
    for label in range(len(counts)):
        members = np.flatnonzero(labels == label)
        if len(members) > MAX_ROWS_PER_CLASS:
            members, easier = np.split(members[np.argsort(scores[members, label])], [MAX_ROWS_PER_CLASS // 2])
            rows.append(easier[np.linspace(0, len(easier) - 1, len(members)).astype(int)])
            weights.append(np.full(len(members), len(easier) / len(members)))
        rows.append(members)
        weights.append(np.ones(len(members)))
    return np.concatenate(rows), np.concatenate(weights)
