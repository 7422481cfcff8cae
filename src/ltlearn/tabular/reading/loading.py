"""Reading a labelled table, a batch at a time."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from ltlearn.errors import UserError
from ltlearn.tabular.reading.cells import (
    CATEGORY,
    DATE,
    ID,
    NUMBER,
    CellReader,
    Notation,
    is_counter,
    is_identifier,
    value_kind,
)
from ltlearn.tabular.reading.dates import PARTS
from ltlearn.tabular.reading.header import RawTable, listed, name_key
from ltlearn.tabular.reading.target import UNLABELLED, TargetReader
from ltlearn.tabular.reading.text import category_keys
from ltlearn.tabular.schema import Column
from ltlearn.tabular.table import Table

log = logging.getLogger(__name__)
_IGNORED = "ignored"


@dataclass(frozen=True)
class Roles:
    """What the user says about columns. The others are typed by the first batch in which they hold a value."""

    target: str
    time_column: str | None = None
    group_column: str | None = None
    id_columns: Sequence[str] = ()
    ignore_columns: Sequence[str] = ()
    categorical_columns: Sequence[str] = ()
    numeric_columns: Sequence[str] = ()


def load_table(raw: RawTable, roles: Roles, notation: Notation, renames: Mapping[str, str] | None = None) -> Table:
    loader = _Loader(raw, roles, notation, renames)
    for batch in raw.batches:
        loader.add(batch)
    return loader.finish()


class _Loader:
    def __init__(self, raw: RawTable, roles: Roles, notation: Notation, renames: Mapping[str, str] | None) -> None:
        self.raw, self.reader = raw, CellReader(raw, notation, prefix="dataset.")
        self.target = raw.require(roles.target, "dataset.target")
        self.time = raw.require(roles.time_column, "dataset.time_column") if roles.time_column else None
        self.group = raw.require(roles.group_column, "dataset.group_column") if roles.group_column else None
        settings = {"numeric_columns": NUMBER, "categorical_columns": CATEGORY, "id_columns": ID}
        self.kinds = {
            raw.require(name, f"dataset.{setting}"): kind
            for setting, kind in (settings | {"ignore_columns": _IGNORED}).items()
            for name in getattr(roles, setting)
        }
        if self.target in (self.time, self.group, *self.kinds):
            raise UserError(f"The target {roles.target!r} is also given another role in dataset. Remove that.")
        self.kinds[self.target] = _IGNORED
        if self.group is not None:
            self.kinds[self.group] = CATEGORY
        self.time_is_feature = self.kinds.get(-1 if self.time is None else self.time) not in (ID, _IGNORED)
        self.kinds.pop(-1 if self.time is None else self.time, None)
        self.labels = TargetReader(raw.names[self.target], renames)
        self.chunks: dict[int, list] = {place: [] for place in range(len(raw.names))}
        self.rows_read = self.rows_kept = 0

    def add(self, batch: pa.RecordBatch) -> None:
        has_label = self.labels.add(batch.column(self.target))
        row_numbers = self.rows_read + 1 + np.flatnonzero(has_label)
        self.rows_read += len(batch)
        batch = batch if has_label.all() else batch.filter(has_label)
        new = [place for place in self.chunks if place not in self.kinds and self._choose_kind(place, batch)]
        self.reader.learn(batch, self.kinds)
        for place, kind in self.kinds.items():
            if kind == CATEGORY:
                self.chunks[place].append(category_keys(batch.column(place)).dictionary_encode())
            elif kind in (NUMBER, DATE):
                values = self.reader.read(batch, place, kind, row_numbers)
                if place == self.time or kind == DATE:
                    self.chunks[place].append(values)
                elif place in new and is_counter(values):
                    self.kinds[place] = ID
                else:
                    self.chunks[place].append(values.astype(np.float32))
        self.rows_kept += len(batch)

    def finish(self) -> Table:
        if not self.rows_kept:
            lacking = f"no value in its target {self.labels.name!r}" if self.rows_read else "no rows below its header"
            raise UserError(f"{self.raw.origin} has {lacking}.")
        labels, classes = self.labels.finish()
        ids = [place for place, kind in sorted(self.kinds.items()) if kind == ID or place == self.group]
        times = self._times() if self.time is not None else None
        groups = self._groups() if self.group is not None else None
        columns = self._columns()
        self.raw.check_distinct([*columns, *ids])
        features = np.empty((sum(column.width for column in columns.values()), self.rows_kept), np.float32)
        levels, start = {}, 0
        for place, column in columns.items():
            if column.kind == CATEGORY:
                values, levels[column.name] = self._categories(place)
            else:
                values = times if place == self.time and times is not None else self._values(place)
            features[start : start + column.width] = column.features(values)
            start += column.width
        pa.default_memory_pool().release_unused()
        id_names, notation = [self.raw.names[place] for place in ids], self.reader.notation
        table = Table(list(columns.values()), features.T, labels, classes, levels, id_names, notation, times, groups)
        if (labels == UNLABELLED).any():
            table = table.take(np.flatnonzero(labels != UNLABELLED))
        if len(table) < self.rows_read and self.labels.renames is None:
            log.warning(f"{self.rows_read - len(table):,} rows have no value in {self.labels.name!r} and are left out.")
        return table

    def _choose_kind(self, place: int, batch: pa.RecordBatch) -> bool:
        name, cells = self.raw.names[place], batch.column(place)
        if (kind := value_kind(cells)) is None:
            return False
        if place == self.time and kind == CATEGORY:
            example = cells.drop_null()[0].as_py()[:40]
            raise UserError(f"dataset.time_column must hold dates or numbers, but {name!r} holds {example!r}.")
        self.kinds[place] = ID if place != self.time and is_identifier(name, cells, kind) else kind
        return True

    def _columns(self) -> dict[int, Column]:
        """In order of name, so that the file's order does not change the model."""
        names, columns = self.raw.names, {}
        for place in sorted(self.kinds, key=lambda place: (name_key(names[place]), names[place])):
            kind = self.kinds[place]
            # Later rows lie outside all training times, so of the time only the weekday and the hour are of use.
            if kind == DATE and (place != self.time or self.time_is_feature):
                parts = [part for part in PARTS if part != "days" or place != self.time]
                columns[place] = Column(names[place], kind, parts)
            elif kind in (NUMBER, CATEGORY) and place not in (self.time, self.group):
                columns[place] = Column(names[place], kind)
        if not columns:
            others = [name for place, name in enumerate(names) if place != self.target]
            raise UserError(
                f"{self.raw.origin} has no column to learn from"
                + (f": {listed(others)} are IDs or empty. See dataset.numeric_columns." if others else ".")
            )
        return columns

    def _padded(self, values: np.ndarray) -> np.ndarray:
        """A column that was typed late is empty in the batches before."""
        return np.concatenate([np.full(self.rows_kept - len(values), np.nan, np.float32), values])

    def _values(self, place: int) -> np.ndarray:
        return self._padded(np.concatenate(self.chunks.pop(place) or [np.empty(0)]))

    def _categories(self, place: int) -> tuple[np.ndarray, pa.Array]:
        joined = pa.chunked_array(self.chunks.pop(place)).unify_dictionaries().combine_chunks()
        return self._padded(joined.indices.to_numpy(zero_copy_only=False)), joined.dictionary

    def _times(self) -> np.ndarray:
        assert self.time is not None
        times = self._values(self.time)
        if undated := np.isnan(times).sum():
            raise UserError(f"{undated:,} rows have no value in {self.raw.names[self.time]!r}. Fill or remove them.")
        return times

    def _groups(self) -> np.ndarray:
        """A row without a group is a group of its own."""
        assert self.group is not None
        groups, levels = self._categories(self.group)
        is_alone = np.isnan(groups)
        groups[is_alone] = len(levels) + np.arange(is_alone.sum())
        return groups.astype(np.int32)
