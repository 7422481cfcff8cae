"""Which columns a model leans on: permutation importance (Breiman 2001), on rows that it was not fitted on."""

from collections.abc import Callable, Sequence

import numpy as np

from ltlearn.tabular.schema import Column

MAX_COLUMNS = 300
# All shuffled copies together have about this many rows, which bounds the time.
ROW_BUDGET = 20_000
MOST_ROWS_PER_CLASS, FEWEST_ROWS_PER_CLASS = 500, 5


def column_importance(
    probabilities: Callable[[np.ndarray], np.ndarray], matrix: np.ndarray, labels: np.ndarray, columns: Sequence[Column]
) -> dict[str, float]:
    """How far shuffling a column lowers the probability of the true class, on average. Largest first."""
    rng, each_row = np.random.default_rng(0), np.arange(len(labels))
    intact, falls, start = probabilities(matrix)[each_row, labels].mean(), {}, 0
    for column in columns:
        shuffled, features = matrix.copy(), slice(start, start := start + column.width)
        shuffled[:, features] = matrix[rng.permutation(len(matrix)), features]
        falls[column.name] = float(intact - probabilities(shuffled)[each_row, labels].mean())
    return dict(sorted(falls.items(), key=lambda entry: -entry[1]))


def balanced_sample(rows: np.ndarray, labels: np.ndarray, n_columns: int) -> np.ndarray:
    """As many of `rows` from each class; those of a small class repeat."""
    rng, present = np.random.default_rng(0), np.flatnonzero(np.bincount(labels))
    size = np.clip(ROW_BUDGET // (n_columns * len(present)), FEWEST_ROWS_PER_CLASS, MOST_ROWS_PER_CLASS)
    members = (rows[labels == label] for label in present)
    return np.concatenate([np.resize(rng.choice(each, min(size, len(each)), replace=False), size) for each in members])
