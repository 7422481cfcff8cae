"""One weight per class, scaled to a mean of 1. Worked out in float64: beta^n is very close to 1."""

from torch import Tensor

from ltlearn.errors import UserError, check_number
from ltlearn.vision.losses.base import Counts, as_counts


def effective_number_weights(class_counts: Counts, beta: float = 0.9999) -> Tensor:
    """Cui et al., "Class-Balanced Loss Based on Effective Number of Samples" (CVPR 2019)."""
    if check_number("beta", beta, 0, 1) == 1:
        raise UserError("beta must be below 1; its limit there is inverse-frequency weighting.")
    return _mean_one((1 - beta) / (1 - beta ** as_counts(class_counts)))


def inverse_frequency_weights(class_counts: Counts, power: float = 1.0) -> Tensor:
    return _mean_one(as_counts(class_counts) ** -check_number("power", power))


def _mean_one(weights: Tensor) -> Tensor:
    return (weights / weights.mean()).float()
