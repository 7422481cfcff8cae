"""Which images a long-tailed split keeps, exactly as in the code of LDAM and BBN."""

from collections.abc import Sequence

import numpy as np

from ltlearn.errors import UserError, check_choice, check_integer, check_number

PROFILES = ("exp", "step")


def long_tail_counts(num_classes: int, max_per_class: int, imbalance_ratio: float, profile: str = "exp") -> list[int]:
    """Class sizes from the largest to the smallest, truncated and never rounded, as published."""
    check_integer("max_per_class", max_per_class, 1)
    factor = 1 / check_ratio(imbalance_ratio)
    if check_choice("profile", profile, PROFILES) == "exp":
        exponents = [rank / (num_classes - 1) for rank in range(num_classes)]
    else:
        exponents = [float(rank >= num_classes // 2) for rank in range(num_classes)]
    if imbalance_ratio > max_per_class:
        raise UserError(
            f"imbalance_ratio={imbalance_ratio:g} leaves the smallest class empty, as the largest has "
            f"{max_per_class} images. Use a ratio of at most {max_per_class}."
        )
    # In floats, 49 * (1 / 49) is just below 1.
    return [max(1, int(max_per_class * factor**exponent)) for exponent in exponents]


def check_ratio(imbalance_ratio: float) -> float:
    return check_number("imbalance_ratio, the largest class over the smallest (100, not 0.01),", imbalance_ratio, 1)


def shuffled_by_class(labels: np.ndarray, ranking: Sequence[int], split_seed: int) -> list[np.ndarray]:
    """Each class's positions, shuffled. A split keeps the first ones of each."""
    stream = np.random.RandomState(split_seed)  # the legacy generator, shared by the classes in rank order
    return [stream.permutation(np.flatnonzero(labels == label)) for label in ranking]
