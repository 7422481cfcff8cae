"""A study's YAML as a list of runs."""

import hashlib
import re
import shlex
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ltlearn.config.arguments import key_of
from ltlearn.errors import UserError, check_integer
from ltlearn.runs.settings import is_free


@dataclass(frozen=True)
class Cell:
    """One run. A base has no row and column."""

    label: str
    overrides: tuple[str, ...]  # in which `key=@name` stands for the folder of the base `name`
    seed: int
    row: str = ""
    column: str = ""

    @property
    def bases(self) -> list[str]:
        return [name for word in self.overrides if (name := _base_of(word))]

    @property
    def folder_name(self) -> str:
        """The same for the same overrides, wherever in the grid they stand."""
        words = sorted(word for word in self.overrides if _base_of(word) or not is_free(key_of(word)))
        experiment = next((word.partition("=")[2] for word in words if key_of(word) == "experiment"), "run")
        digest = hashlib.sha256(repr(words).encode()).hexdigest()[:8]
        return f"{re.sub(r'[^A-Za-z0-9_]', '_', experiment)}-{digest}-seed{self.seed}"

    def words(self, base_folders: Mapping[str, Path]) -> list[str]:
        return [f"{key_of(word)}={base_folders[name]}" if (name := _base_of(word)) else word for word in self.overrides]


class Grid:
    """Overrides are joined in the order: common, row, column, the command line. The last one of a key wins."""

    def __init__(self, study: Mapping[str, Any], passed_on: Sequence[str]) -> None:
        self.study, self.passed_on = study, passed_on
        if "seed" in map(key_of, passed_on):
            raise UserError("A study sets the seed of each run. Use study.seeds=[0,1,2].")
        seeds = study["seeds"] if isinstance(study["seeds"], list) else [study["seeds"]]
        self.seeds = [check_integer("each of study.seeds", seed) for seed in dict.fromkeys(seeds)]
        self.rows, self.columns = (_labelled(study[axis] or {"": ""}, axis) for axis in ("rows", "columns"))
        self.bases = _labelled(study["bases"] or {}, "bases")

    def cells(self, only_chosen: bool = True) -> Iterator[Cell]:
        rows, columns = (self._chosen(axis) if only_chosen else getattr(self, axis) for axis in ("rows", "columns"))
        for column in columns:
            for row in rows:
                overrides = self._joined(self.rows[row], self.columns[column])
                for seed in self.seeds:
                    yield Cell(", ".join(filter(None, (row, column))), overrides, seed, row, column)

    def base(self, name: str, seed: int) -> Cell:
        if name not in self.bases:
            raise UserError(f"The study names @{name}, which is not among its bases.")
        base = Cell(f"base {name}", self._joined(self.bases[name]), seed)
        if base.bases:
            raise UserError(f"The base {name} names a base itself. Put @{base.bases[0]} into a row or a column.")
        return base

    def _chosen(self, axis: str) -> list[str]:
        labels, wanted = list(getattr(self, axis)), self.study[f"only_{axis}"]
        if wanted is None:
            return labels
        parts = [str(part) for part in (wanted if isinstance(wanted, list) else [wanted])]
        if unknown := [part for part in parts if part not in labels]:
            raise UserError(f"study.only_{axis}: there is no {unknown[0]!r}. Choose from: {', '.join(labels)}.")
        return [label for label in labels if label in parts]

    def _joined(self, *texts: str) -> tuple[str, ...]:
        words = [word for text in (self.study["common"] or "", *texts) for word in shlex.split(text)]
        return tuple({key_of(word): word for word in [*words, *self.passed_on]}.values())


def _labelled(node: Any, name: str) -> dict[str, str]:
    if not isinstance(node, Mapping) or not all(isinstance(text, str | None) for text in node.values()):
        raise UserError(f"study.{name} must map each label to one line of overrides, such as `CE: experiment=ce`.")
    return {str(label): text or "" for label, text in node.items()}


def _base_of(word: str) -> str | None:
    value = word.partition("=")[2]
    return value[1:] if value.startswith("@") else None
