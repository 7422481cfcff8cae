"""Rows in parts, which may lie in other processes. An algorithm that is written for parts also serves one table."""

from collections.abc import Callable, Iterable, Iterator
from typing import Any, NamedTuple, Self

import numpy as np

from ltlearn.tabular.scoring.copies import distinct_rows


class Spread:
    """A value for each part. Only what is gathered, and the arguments of `map`, need to travel."""

    def __init__(self, values: Iterable[Any]) -> None:
        self.values = list(values)

    def __iter__(self) -> Iterator[Any]:
        return iter(self.values)

    def map(self, function: Callable[..., Any], *others: Iterable[Any], **shared: Any) -> Spread:
        """`function(value, *others' values, **shared)` for each part. It must not change its arguments."""
        return Spread(function(*values, **shared) for values in zip(self, *others, strict=True))

    def gather(self) -> list[Any]:
        return self.values


class Part(NamedTuple):
    rows: Any
    labels: np.ndarray
    weights: np.ndarray | None
    by_class: list[np.ndarray]  # positions in `rows`
    distinct: Any  # the rows that need scoring
    distinct_by_class: list[np.ndarray]  # the same rows' positions in `distinct`

    @classmethod
    def of(cls, rows: Any, labels: np.ndarray, weights: np.ndarray | None, n_classes: int) -> Self:
        by_class = [np.flatnonzero(labels == label) for label in range(n_classes)]
        return cls(rows, labels, weights, by_class, *distinct_rows(rows, by_class))

    def class_counts(self) -> list[int]:
        return list(map(len, self.by_class))


def split_among_parts(positions: np.ndarray, counts: np.ndarray) -> list[np.ndarray]:
    """Positions in all parts end to end, as positions within each. `counts` are the parts' lengths."""
    ordered, ends = np.sort(positions), np.cumsum(counts)
    pieces = np.split(ordered, np.searchsorted(ordered, ends[:-1]))
    return [piece - start for piece, start in zip(pieces, ends - counts, strict=True)]
