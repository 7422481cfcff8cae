"""Theorem 1: how well pseudo-labelled points locate the boundary between two Gaussians."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from ltlearn.errors import UserError, check_integer, check_number

# From the two classes' sample means and sizes to a boundary.
Estimator = Callable[[np.ndarray, np.ndarray, int, int], np.ndarray]


def midpoint(positive_mean: np.ndarray, negative_mean: np.ndarray, positives: int, negatives: int) -> np.ndarray:
    return (positive_mean + negative_mean) / 2


@dataclass(frozen=True)
class PseudoLabeledMixture:
    """Classes N(mu_1, sigma^2) and N(mu_2, sigma^2). Of the points labelled positive the share `p` is, and of those
    labelled negative the share `q`."""

    positives: int = 200
    negatives: int = 2000
    p: float = 0.9
    q: float = 0.7
    mu_1: float = 1.0
    mu_2: float = -1.0
    sigma: float = 1.0

    def __post_init__(self) -> None:
        for name in ("positives", "negatives"):
            check_integer(name, getattr(self, name), 1)
        for name in ("p", "q"):
            check_number(name, getattr(self, name), 0, 1)
        if not (self.mu_1 > self.mu_2 and self.sigma > 0):
            raise UserError("Theorem 1 needs mu_1 > mu_2 and sigma > 0.")

    @property
    def centre(self) -> float:
        """What the estimate gathers around: the best boundary, shifted by the imbalance in accuracy, p - q."""
        return (self.mu_1 + self.mu_2) / 2 + (self.p - self.q) * (self.mu_1 - self.mu_2) / 2

    def miss_bound(self, delta: ArrayLike) -> np.ndarray:
        """The estimate lies farther than `delta` from `centre` with at most this probability."""
        squared, sizes = np.square(delta), (self.positives, self.negatives)
        noise = np.exp(-2 * squared / (9 * self.sigma**2) * self.positives * self.negatives / sum(sizes))
        mislabelling = sum(np.exp(-8 * size * squared / (9 * (self.mu_1 - self.mu_2) ** 2)) for size in sizes)
        return np.minimum(1, 2 * (noise + mislabelling))

    def simulate(self, trials: int = 100_000, seed: int = 0, estimator: Estimator = midpoint) -> np.ndarray:
        """One estimate per trial. Each sample mean is drawn whole, from its exact distribution."""
        random, means = np.random.default_rng(seed), []
        for size, positive_share in ((self.positives, self.p), (self.negatives, 1 - self.q)):
            share = random.binomial(size, positive_share, trials) / size
            means.append(random.normal(self.mu_2 + share * (self.mu_1 - self.mu_2), self.sigma / np.sqrt(size)))
        return estimator(means[0], means[1], self.positives, self.negatives)

    def miss_rate(self, estimates: np.ndarray, delta: ArrayLike) -> np.ndarray:
        distances = np.sort(np.abs(estimates - self.centre))
        return 1 - np.searchsorted(distances, np.asarray(delta), side="right") / len(distances)
