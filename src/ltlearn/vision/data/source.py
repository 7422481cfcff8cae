"""Decoded images, before any profile is applied."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np


class Split(NamedTuple):
    pixels: np.ndarray  # uint8 (N, H, W, C)
    labels: np.ndarray  # int64 (N,)

    def take(self, indices: np.ndarray) -> "Split":
        return Split(self.pixels[indices], self.labels[indices])


@dataclass(frozen=True)
class Source:
    train: Split
    test: Split
    class_names: list[str]
