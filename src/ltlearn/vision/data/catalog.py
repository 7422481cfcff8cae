"""What is fixed about each public data set."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ltlearn.errors import UserError
from ltlearn.vision.data.source import Source


class Copy(NamedTuple):
    """The files in which a data set was found, and how to decode them."""

    files: Sequence[Path]
    read: Callable[[], Source]


@dataclass(frozen=True)
class PublicData:
    title: str
    folder: str  # below the data home
    shape: tuple[int, int, int]  # height, width, channels
    num_classes: int
    sizes: tuple[int, int]  # of the official training and test sets
    downloads: Sequence[tuple[str, str]]  # URL and MD5
    find_official: Callable[[Path, PublicData], Copy | None]
    class_names: Sequence[str] | None = None  # in label order; None if that order is alphabetical

    def relabel(self, names: Sequence[str], where: Path) -> tuple[np.ndarray, list[str]]:
        """The official label of each of a copy's class names, and the names in label order.

        The order matters: it decides which classes form the tail.
        """
        if len(names) != self.num_classes:
            raise UserError(f"{where} has {len(names)} classes, but {self.title} has {self.num_classes}.")
        keys = [_spelling(name) for name in names]
        if all(key.isdecimal() for key in keys):
            numbers = np.array([int(key) for key in keys])
            # SVHN's files call the digit 0 "10"; elsewhere numbers from 1 are only shifted.
            is_digits = self.class_names is not None and self.class_names[0] == "0"
            labels = numbers % 10 if is_digits else np.argsort(np.argsort(numbers))
        else:
            official = sorted(keys) if self.class_names is None else [_spelling(name) for name in self.class_names]
            for name, key in zip(names, keys, strict=True):
                if key not in official:
                    expected = ", ".join(self.class_names or ())
                    raise UserError(f"{where} has a class {name!r}, but those of {self.title} are: {expected}.")
            labels = np.array([official.index(key) for key in keys])
        if len(set(labels.tolist())) < len(names):
            raise UserError(f"{where} names a class twice: {', '.join(names)}.")
        return labels, list(self.class_names or [names[index] for index in np.argsort(labels)])


def _spelling(name: str) -> str:
    return re.sub(r"[\W_]", "", name.casefold())
