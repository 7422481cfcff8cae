"""Self-paced under-sampling: how hard each row is, and which rows the next member sees."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numba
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
    hardness: np.ndarray,
    size: int,
    k_bins: int,
    alpha: float,
    unit_range: bool,
    repeat_rows: bool,
    rng: np.random.Generator,
) -> tuple[np.ndarray, Bins]:
    """`size` positions in `hardness`. The bins span [0, 1] or else the observed range; the last is closed."""
    low, high = (0.0, 1.0) if unit_range else (hardness.min(), hardness.max())
    order, counts, sums = _sorted_into_bins(hardness, low, max(high - low, 1e-300), k_bins)
    quotas = bin_quotas(size * (counts > 0) if repeat_rows else counts, sums / np.maximum(counts, 1), alpha, size)
    members = np.split(order, np.cumsum(counts)[:-1])
    drawn = [rng.choice(rows, quota, replace=quota > len(rows)) for rows, quota in zip(members, quotas, strict=True)]
    edges, drawn_sums = np.linspace(low, high, k_bins + 1), np.array([hardness[rows].sum() for rows in drawn])
    return np.concatenate(drawn), Bins(edges[:-1], edges[1:], counts, sums, quotas, drawn_sums)


@numba.njit(cache=True, error_model="numpy")
def _sorted_into_bins(hardness: Any, low: float, span: float, k_bins: int) -> tuple[Any, Any, Any]:
    """A counting sort: the positions bin by bin, and each bin's count and summed hardness."""
    bins, counts, sums = np.empty(len(hardness), np.uint32), np.zeros(k_bins, np.int64), np.zeros(k_bins)
    for row, value in enumerate(hardness):
        bins[row] = own = np.uint32(min(max((value - low) * (k_bins / span), 0), k_bins - 1))
        counts[own] += 1
        sums[own] += value
    order, free = np.empty(len(hardness), np.uint32), np.cumsum(counts) - counts
    for row, own in enumerate(bins):
        order[np.uint64(free[own])] = row
        free[own] += 1
    return order, counts, sums
