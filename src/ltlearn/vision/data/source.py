"""Labelled images, before any profile is applied."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

UNLABELED = -1


class Split(NamedTuple):
    pixels: np.ndarray  # uint8 (N, H, W, C); or, where images are streamed, the (N,) paths of their files
    labels: np.ndarray  # int64 (N,)

    def take(self, indices: np.ndarray) -> Split:
        return Split(self.pixels[indices], self.labels[indices])

    def join(self, other: Split) -> Split:
        return Split(np.concatenate([self.pixels, other.pixels]), np.concatenate([self.labels, other.labels]))


@dataclass(frozen=True)
class Source:
    train: Split
    test: Split
    class_names: list[str]
    val: Split | None = None
