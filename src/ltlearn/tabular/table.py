"""A labelled table in memory."""

import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ltlearn.tabular.reading.cells import Notation
from ltlearn.tabular.schema import Column, Schema, categorical_features, feature_columns

MAX_CATEGORIES = 250


def row_hashes(values: np.ndarray) -> np.ndarray:
    """64 bits of each row's features. Two of ten million different rows collide once in 370,000 tables."""
    hashes = np.zeros(len(values), np.uint64)
    for feature in values.T:
        hashes ^= (np.where(np.isnan(feature), np.float32("nan"), feature) + np.float32(0)).view(np.uint32)
        for multiplier in (0xBF58476D1CE4E5B9, 0x94D049BB133111EB):  # SplitMix64's
            hashes *= np.uint64(multiplier)
            hashes ^= hashes >> np.uint64(31)
    return hashes


@dataclass(frozen=True)
class Table:
    columns: Sequence[Column]
    values: np.ndarray  # float32 (rows, features); a category is its position in `levels`
    labels: np.ndarray
    classes: Sequence[str]  # as the user spells them
    levels: Mapping[str, pa.Array] = field(default_factory=dict)
    id_columns: Sequence[str] = ()
    notation: Notation = field(default_factory=Notation)
    times: np.ndarray | None = None
    groups: np.ndarray | None = None
    given_parts: np.ndarray | None = None  # a fixed split: 0 for training, 1 for validation, 2 for test

    def __len__(self) -> int:
        return len(self.labels)

    @cached_property
    def class_counts(self) -> np.ndarray:
        return np.bincount(self.labels, minlength=len(self.classes))

    @cached_property
    def row_hashes(self) -> np.ndarray:
        return row_hashes(self.values)

    def digest(self) -> str:
        digest = hashlib.sha256(repr((self.columns, list(self.classes))).encode())
        for array in (self.row_hashes, self.labels, self.times, self.groups):
            digest.update(b"" if array is None else np.ascontiguousarray(array).data)
        for levels in self.levels.values():
            digest.update(repr(levels[:10_000].to_pylist()).encode())
        return digest.hexdigest()

    def take(self, rows: np.ndarray) -> Self:
        per_row = {name: getattr(self, name) for name in ("labels", "times", "groups", "given_parts")}
        taken = {name: array[rows] for name, array in per_row.items() if array is not None}
        return replace(self, values=self._gather(rows), **taken)

    def without_copies(self) -> Self:
        """The first of all rows that agree in every feature and in the label."""
        _, first = np.unique(self.row_hashes + self.labels.astype(np.uint64), return_index=True)
        return self.take(np.sort(first))

    def schema(self, training_rows: np.ndarray) -> Schema:
        """Codes go to the categories that are most frequent in the training rows."""
        columns = {column.name: column for column in self.columns}
        for place, column in self._categorical(self.columns):
            positions, levels = self.values[:, place][training_rows], self.levels[column.name]
            counts = np.bincount(positions[~np.isnan(positions)].astype(np.intp), minlength=len(levels))
            seen = pa.table({"count": counts, "key": levels}).filter(counts > 0)
            top = pc.sort_indices(seen, [("count", "descending"), ("key", "ascending")])[:MAX_CATEGORIES]
            columns[column.name] = replace(column, categories=seen["key"].take(top).to_pylist())
        return Schema(list(columns.values()), self.id_columns, self.notation)

    def matrix(self, schema: Schema, rows: np.ndarray) -> np.ndarray:
        """What `schema.encode` gives for these rows of the file."""
        matrix = self._gather(rows)
        for place, column in self._categorical(schema.columns):
            codes = np.append(column.codes(self.levels[column.name]), np.nan).astype(np.float32)
            matrix[:, place] = codes[np.nan_to_num(matrix[:, place], nan=-1).astype(np.intp)]
        return matrix

    def _gather(self, rows: np.ndarray) -> np.ndarray:
        return self.values.T.take(rows, axis=1).T

    @staticmethod
    def _categorical(columns: Sequence[Column]) -> list[tuple[int, Column]]:
        behind = feature_columns(columns)
        return [(place, behind[place]) for place in categorical_features(columns)]
