"""What a worker does with one partition: split it, sample it, and encode it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from ltlearn.errors import UserError
from ltlearn.tabular.partitioned.partitions import Partition
from ltlearn.tabular.reading.cells import CATEGORY, CellReader, Notation, value_kind
from ltlearn.tabular.reading.header import RawTable
from ltlearn.tabular.reading.loading import Roles
from ltlearn.tabular.reading.target import TargetReader
from ltlearn.tabular.reading.text import category_keys
from ltlearn.tabular.schema import Schema
from ltlearn.tabular.table import row_hashes

TRAIN, VALIDATION, TEST = range(3)


class Piece(NamedTuple):
    """One partition's rows of one part of the split. As a tuple, it lets Dask see its size."""

    matrix: np.ndarray
    labels: np.ndarray
    hashes: np.ndarray
    places: np.ndarray


@dataclass(frozen=True)
class Splitter:
    """A row's place is its time, or else a number from 0 to 1 that depends on its group or on chance."""

    roles: Roles
    notation: Notation
    seed: int
    cuts: Sequence[float] = ()  # the places at which validation and test begin

    def read(self, partition: Partition) -> tuple[RawTable, list[pa.RecordBatch], np.ndarray]:
        raw = partition.open()
        batches = list(raw.batches)
        places = np.random.default_rng([self.seed, partition.number]).random(sum(map(len, batches)))
        if batches and self.roles.time_column:
            places = self._times(raw, batches)
        elif batches and self.roles.group_column:
            keys = _keys(batches, raw.require(self.roles.group_column, "dataset.group_column"))
            hashes = pd.util.hash_array(keys.fill_null("").to_numpy(), hash_key=f"{self.seed:016}"[-16:])
            places = np.where(keys.is_valid(), (hashes >> np.uint64(11)) / 2**53, places)
        return replace(raw, batches=iter(batches)), batches, places

    def parts(self, places: np.ndarray) -> np.ndarray:
        return np.digitize(places, self.cuts)

    def _times(self, raw: RawTable, batches: list[pa.RecordBatch]) -> np.ndarray:
        name = str(self.roles.time_column)
        place, reader = raw.require(name, "dataset.time_column"), CellReader(raw, self.notation, prefix="dataset.")
        cells = pa.concat_batches([batch.select([place]) for batch in batches])
        kind = value_kind(cells.column(0))
        if kind is not None and kind != CATEGORY:
            reader.raw = RawTable(raw.origin, [name], iter(()))
            reader.learn(cells, {0: kind})
            if not np.isnan(times := reader.read(cells, 0, kind, np.arange(1, len(cells) + 1))).any():
                return times
        raise UserError(f"dataset.time_column needs a date or a number in every row, and {raw.origin} lacks some.")


def some_places(partition: Partition, splitter: Splitter, share: float) -> np.ndarray:
    places = splitter.read(partition)[2]
    return places[np.random.default_rng(partition.number).random(len(places)) < share]


def training_sample(partition: Partition, splitter: Splitter, size: int) -> list[pa.RecordBatch]:
    """About `size` of the training rows as they are written, shared equally among the target's values."""
    raw, batches, places = splitter.read(partition)
    if not batches:
        return []
    target = raw.require(splitter.roles.target, "dataset.target")
    reader = TargetReader(splitter.roles.target)
    has_label = np.concatenate([reader.add(batch.column(target)) for batch in batches])
    rows = np.random.default_rng(partition.number).permutation(
        np.flatnonzero(has_label & (splitter.parts(places) == TRAIN))
    )
    by_key = pd.Series(rows).groupby(_keys(batches, target).take(rows).to_numpy())
    chosen = np.sort(by_key.head(size // max(by_key.ngroups, 1) + 1).to_numpy())
    return pa.Table.from_batches(batches).take(chosen).to_batches()


def encoded(partition: Partition, splitter: Splitter, schema: Schema, classes: Sequence[str]) -> list[Piece]:
    """A piece for each part. Rows of no known class are left out."""
    raw, batches, places = splitter.read(partition)
    target, width = raw.require(splitter.roles.target, "dataset.target"), sum(each.width for each in schema.columns)
    labels = label_numbers(batches, target, classes)
    parts = np.where(labels >= 0, splitter.parts(places), -1)
    features, start = np.empty((width, len(labels)), np.float32), 0
    for batch, matrix in schema.encode(raw, splitter.notation):
        features[:, start : (start := start + len(batch))] = matrix.T
    del raw, batches
    pieces = []
    for rows in (np.flatnonzero(parts == part) for part in (TRAIN, VALIDATION, TEST)):
        matrix = features.take(rows, axis=1).T
        pieces.append(Piece(matrix, labels[rows], row_hashes(matrix), places[rows]))
    pa.default_memory_pool().release_unused()
    return pieces


def label_numbers(batches: Sequence[pa.RecordBatch], target: int, classes: Sequence[str]) -> np.ndarray:
    """-1 for a row of none of the classes."""
    known = category_keys(pa.array(classes, pa.string()))
    return pc.index_in(_keys(batches, target), known).fill_null(-1).to_numpy().astype(np.int16)


def _keys(batches: Sequence[pa.RecordBatch], place: int) -> pa.ChunkedArray:
    return pa.chunked_array([category_keys(batch.column(place)) for batch in batches], pa.string())
