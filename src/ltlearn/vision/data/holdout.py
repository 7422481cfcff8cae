"""Setting images aside for testing, class by class, with all copies of an image on one side."""

from collections.abc import Callable

import numpy as np


def by_class(labels: np.ndarray, num_classes: int) -> list[np.ndarray]:
    """Each class's positions, ascending."""
    return np.split(np.argsort(labels, kind="stable"), np.cumsum(np.bincount(labels, minlength=num_classes))[:-1])


def hold_out(labels: np.ndarray, prints: np.ndarray, wanted: Callable[[int], int], seed: int) -> np.ndarray:
    """Which images to set aside: `wanted(n)` of a class's n distinct ones, and never its last.

    The choice depends on the pixels' fingerprints alone, so renaming or reordering files does not change it.
    An image that stands in several classes has no one right answer, and is never set aside.
    """
    disputed, chosen = disputed_prints(labels, prints), [prints[:0]]
    random = np.random.RandomState(seed)  # the legacy generator's stream never changes
    for members in by_class(labels, 0):
        distinct = np.unique(prints[members])
        count = max(0, min(wanted(len(distinct)), len(distinct) - 1))
        chosen.append(random.permutation(np.setdiff1d(distinct, disputed))[:count])
    return np.isin(prints, np.concatenate(chosen))


def disputed_prints(labels: np.ndarray, prints: np.ndarray) -> np.ndarray:
    pairs = np.unique(np.stack([prints, labels.astype(prints.dtype)], 1), axis=0)
    distinct, classes = np.unique(pairs[:, 0], return_counts=True)
    return distinct[classes > 1]
