"""A user's labelled images, before any is opened."""

import re
from dataclasses import dataclass, field

_SPLIT_WORDS = {
    "train": ("train", "training"),
    "val": ("val", "valid", "validation", "dev"),
    "test": ("test", "testing", "eval", "evaluation"),
}


@dataclass
class Listing:
    files: list[str] = field(default_factory=list)
    names: list[str] = field(default_factory=list)  # each file's class
    splits: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)  # what was found and not used

    def add(self, file: str, name: str, split: str) -> None:
        self.files.append(file)
        self.names.append(name)
        self.splits.append(split)


def split_named(text: str) -> str | None:
    """`train`, `val` or `test` for names such as `Training`, `seg_test` or `validation-00000-of-00002`."""
    words = set(re.split(r"[\W_\d]+", text.lower()))
    named = [split for split, spellings in _SPLIT_WORDS.items() if words.intersection(spellings)]
    return named[0] if named else None
