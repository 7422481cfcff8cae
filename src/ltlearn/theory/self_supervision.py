"""Theorems 2 and 3: two classes that no linear classifier separates, and a self-supervised feature that does."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import ndtr

from ltlearn.errors import UserError, check_integer, check_number
from ltlearn.theory.unlabeled import Estimator, midpoint

LINEAR_ERROR_FLOOR = 0.25


@dataclass(frozen=True)
class VarianceMixture:
    """Positives from N(0, I) and negatives from N(0, beta I). The negatives are the majority."""

    dimensions: int = 200
    beta: float = 4.0
    positives: int = 20
    negatives: int = 180

    def __post_init__(self) -> None:
        for name in ("dimensions", "positives", "negatives"):
            check_integer(name, getattr(self, name), 1)
        if check_number("beta", self.beta) <= 3 or self.positives > self.negatives:
            raise UserError("Theorems 2 and 3 need beta > 3, and at least as many negatives as positives.")

    @property
    def positive_share(self) -> float:
        return self.positives / (self.positives + self.negatives)

    def linear_error(self, bias: ArrayLike) -> np.ndarray:
        """Theorem 2: the error of sign(<theta, x> + bias) for any unit theta. At least 1/4 for a positive bias."""
        return self._mixed(ndtr(-np.asarray(bias)), ndtr(np.asarray(bias) / np.sqrt(self.beta)))

    def simulate_linear(self, bias: ArrayLike, points: int = 10_000, seed: int = 0) -> np.ndarray:
        """The measured error for each bias, each with a random direction of its own."""
        random, biases = np.random.default_rng(seed), np.atleast_1d(bias)
        directions = random.normal(size=(self.dimensions, len(biases)))
        directions /= np.linalg.norm(directions, axis=0)
        positive, negative = random.normal(size=(2, points, self.dimensions)) @ directions
        return self._mixed((positive + biases < 0).mean(0), (np.sqrt(self.beta) * negative + biases >= 0).mean(0))

    def self_supervised_bound(self, delta: float) -> tuple[float, float]:
        """Theorem 3: an error, and the least probability with which a training set gives no more than that."""
        beta, d = self.beta, self.dimensions
        if not 0 < delta < (beta - 1) / (beta + 1):
            raise UserError(f"delta must lie between 0 and (beta - 1) / (beta + 1), not {delta!r}.")
        margin = beta - 1 - (1 + beta) * delta
        positive_rate = margin**2 / 32 if delta >= (beta - 3) / (beta + 1) else margin / 16
        error = self._mixed(np.exp(-d * positive_rate), np.exp(-d * margin**2 / (32 * beta**2)))
        failure = sum(2 * np.exp(-size * d * delta**2 / 8) for size in (self.positives, self.negatives))
        return float(error), max(0.0, 1 - float(failure))

    def simulate_self_supervised(
        self, trials: int = 1000, points: int = 100_000, seed: int = 0, estimator: Estimator = midpoint
    ) -> np.ndarray:
        """The measured error, for each of `trials` training sets, of a threshold on the feature |x|^2.

        The paper's k_1 and k_2 move the feature and the threshold alike, so they drop out.
        """
        random, d = np.random.default_rng(seed), self.dimensions
        positive_mean, negative_mean = (
            variance * random.chisquare(size * d, trials) / size
            for variance, size in ((1, self.positives), (self.beta, self.negatives))
        )
        thresholds = estimator(positive_mean, negative_mean, self.positives, self.negatives)
        positive, negative = np.sort(random.chisquare(d, (2, points)))
        return self._mixed(
            1 - np.searchsorted(positive, thresholds) / points,
            np.searchsorted(self.beta * negative, thresholds) / points,
        )

    def _mixed(self, on_positives: np.ndarray, on_negatives: np.ndarray) -> np.ndarray:
        return self.positive_share * on_positives + (1 - self.positive_share) * on_negatives
