"""Self-paced under-sampling: how hard each row is, and which rows the next member sees."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

# From the probability that the ensemble gives each row's true class, to the row's hardness.
Hardness = Callable[[np.ndarray], np.ndarray]
HARDNESS: dict[str, Hardness] = {
    "absolute": lambda probability: 1 - probability,
    "squared": lambda probability: np.square(1 - probability),
    "cross_entropy": lambda probability: -np.log(np.maximum(probability, 1e-15)),
}


def bin_quotas(counts: np.ndarray, mean_hardness: np.ndarray, alpha: float, total: int) -> np.ndarray:
    """Share `total` among the bins in proportion to 1 / (hardness + alpha). What a bin lacks, the rest supply."""
    weights = 1 / np.maximum(mean_hardness + alpha, 1e-12)
    is_full = counts == 0
    quotas = counts.astype(float)
    while not is_full.all():
        open_bins = ~is_full
        quotas[open_bins] = (total - counts[is_full].sum()) * weights[open_bins] / weights[open_bins].sum()
        if not (overdrawn := quotas > counts).any():
            break
        is_full |= overdrawn
        quotas[overdrawn] = counts[overdrawn]
    whole = np.floor(quotas).astype(int)
    largest_remainders = np.argsort(np.where(whole < counts, whole - quotas, 1), kind="stable")
    whole[largest_remainders[: total - whole.sum()]] += 1
    return whole


class Bins(NamedTuple):
    """One draw, with an entry for each bin."""

    low: np.ndarray
    high: np.ndarray
    rows: np.ndarray
    hardness: np.ndarray  # summed over the rows
    drawn_rows: np.ndarray
    drawn_hardness: np.ndarray


def self_paced_draw(
    hardness: np.ndarray, size: int, k_bins: int, alpha: float, unit_range: bool, rng: np.random.Generator
) -> tuple[np.ndarray, Bins]:
    """`size` distinct positions in `hardness`. The bins span [0, 1] or else the observed range; the last is closed."""
    low, high = (0.0, 1.0) if unit_range else (hardness.min(), hardness.max())
    scaled = hardness - low
    scaled *= k_bins / max(high - low, 1e-300)
    bins = scaled.clip(0, k_bins - 1, out=scaled).astype(np.min_scalar_type(k_bins))
    # Most rows are easy, so only the others are sorted.
    easy, others = np.flatnonzero(bins == 0), np.flatnonzero(bins)
    others = others[np.argsort(bins[others], kind="stable")]
    members = [easy, *np.split(others, np.searchsorted(bins[others], np.arange(2, k_bins, dtype=bins.dtype)))][:k_bins]
    counts = np.array([len(rows) for rows in members])
    sums = np.array([0.0, *(hardness[rows].sum() for rows in members[1:])])
    sums[0] = hardness.sum() - sums.sum()
    quotas = bin_quotas(counts, sums / np.maximum(counts, 1), alpha, size)
    drawn = np.concatenate(
        [rng.choice(rows, quota, replace=False) for rows, quota in zip(members, quotas, strict=True)]
    )
    edges = np.linspace(low, high, k_bins + 1)
    return drawn, Bins(edges[:-1], edges[1:], counts, sums, quotas, np.bincount(bins[drawn], hardness[drawn], k_bins))
