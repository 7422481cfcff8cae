"""Self-paced under-sampling: how hard each row is, and which rows the next member sees."""

from collections.abc import Callable, Sequence
from operator import itemgetter
from typing import Any, NamedTuple

import numba
import numpy as np

from ltlearn.tabular.estimators.spread import Spread, split_among_parts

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
    hardness: Spread,
    size: int,
    k_bins: int,
    alpha: float,
    unit_range: bool,
    repeat_rows: bool,
    rng: np.random.Generator,
) -> tuple[list[np.ndarray], Bins]:
    """`size` positions in the parts of `hardness`, the same rows however those are cut.

    The bins span [0, 1] or else the observed range; the last is closed.
    """
    lows, highs = ([0.0], [1.0]) if unit_range else zip(*hardness.map(_range).gather(), strict=True)
    low, high = min(lows), max(highs)
    binned = hardness.map(_sorted_into_bins, low=low, span=max(high - low, 1e-300), k_bins=k_bins)
    part_counts, part_sums = map(np.array, zip(*binned.map(itemgetter(1, 2)).gather(), strict=True))
    counts, sums = part_counts.sum(0), part_sums.sum(0)
    quotas = bin_quotas(size * (counts > 0) if repeat_rows else counts, sums / np.maximum(counts, 1), alpha, size)
    by_bin = [
        split_among_parts(rng.choice(count, quota, replace=quota > count), in_parts)
        for count, quota, in_parts in zip(counts, quotas, part_counts.T, strict=True)
    ]
    drawn, drawn_sums = zip(*binned.map(_drawn, hardness, zip(*by_bin, strict=True)).gather(), strict=True)
    edges = np.linspace(low, high, k_bins + 1)
    return list(drawn), Bins(edges[:-1], edges[1:], counts, sums, quotas, np.sum(drawn_sums, 0))


def _range(hardness: np.ndarray) -> tuple[float, float]:
    return hardness.min(initial=np.inf), hardness.max(initial=-np.inf)


def _drawn(
    binned: tuple[np.ndarray, ...], hardness: np.ndarray, within_bins: Sequence[np.ndarray]
) -> tuple[np.ndarray, list[float]]:
    order, counts, _ = binned
    drawn = [order[start + places] for start, places in zip(np.cumsum(counts) - counts, within_bins, strict=True)]
    return np.concatenate(drawn), [hardness[rows].sum() for rows in drawn]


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
