"""A table whose rows stay on the workers. This process holds a sample, and the held-out rows' scores."""

import hashlib
import logging
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from operator import attrgetter, itemgetter
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from ltlearn.errors import UserError, check_integer
from ltlearn.tabular import importance
from ltlearn.tabular.audit import occurs_in, revealing_columns
from ltlearn.tabular.datasets import Names, user_roles
from ltlearn.tabular.estimators.self_paced import SelfPacedEnsembleClassifier
from ltlearn.tabular.estimators.spread import Part, Spread, split_among_parts
from ltlearn.tabular.methods import explaining_failure, prepare_method
from ltlearn.tabular.model import Fitted
from ltlearn.tabular.partitioned.cluster import OnWorkers, connected
from ltlearn.tabular.partitioned.partitions import find_partitions
from ltlearn.tabular.partitioned.pieces import (
    TEST,
    TRAIN,
    VALIDATION,
    Piece,
    Splitter,
    encoded,
    label_numbers,
    some_places,
    training_sample,
)
from ltlearn.tabular.preparation import Preparation
from ltlearn.tabular.reading.cells import Notation
from ltlearn.tabular.reading.loading import load_table
from ltlearn.tabular.reading.target import TargetReader
from ltlearn.tabular.splitting import FEWEST_FOR_TEST, HELD_OUT, Plan, Trial, check_split
from ltlearn.tabular.table import Table

log = logging.getLogger(__name__)
MAX_HELD_OUT_ROWS = 5_000_000  # of each part, since their scores come to this process
SAMPLE_ROWS, SAMPLE_CELLS, TIME_SAMPLE = 100_000, 2**23, 200_000


class PartitionedTable:
    def __init__(
        self,
        root: str | Path,
        target: str,
        time_column: str | None = None,
        group_column: str | None = None,
        id_columns: Names = None,
        ignore_columns: Names = None,
        categorical_columns: Names = None,
        numeric_columns: Names = None,
        decimal: str | None = None,
        day_first: bool | None = None,
        scheduler: str | None = None,
        workers: int | None = None,
        memory_limit: str = "auto",
        test_fraction: float = 0.2,
        val_fraction: float = 0.2,
        split_seed: int = 0,
    ) -> None:
        lists = (id_columns, ignore_columns, categorical_columns, numeric_columns)
        roles = user_roles(target, time_column, group_column, *lists)
        way = check_split(test_fraction, val_fraction, split_seed, bool(time_column), bool(group_column))
        self.plan = Plan(np.zeros(0, np.int8), HELD_OUT, [HELD_OUT], way or "at random")
        self._cluster = (scheduler, workers and check_integer("dataset.workers", workers, 1), memory_limit)
        self._partitions = find_partitions(Path(root).absolute())
        self._partitions[0].open().require(roles.target, "dataset.target")
        self._size = sum(partition.rows for partition in self._partitions)
        validation, test = (min(share, MAX_HELD_OUT_ROWS / self._size) for share in (val_fraction, test_fraction))
        cuts = (1 - validation - test, 1 - test)
        self._splitter = Splitter(roles, Notation(None, decimal, day_first), split_seed, cuts)

    def check_method(self, method: Any) -> None:
        if not isinstance(method, SelfPacedEnsembleClassifier):
            raise UserError("dataset=partitioned works only with experiment=spe. Other methods need dataset=table.")

    def digest(self) -> str:
        return hashlib.sha256("".join(partition.fingerprint for partition in self._partitions).encode()).hexdigest()

    @contextmanager
    def opened(self) -> Iterator[None]:
        with connected(*self._cluster) as client:
            partitions, splitter = OnWorkers(client, self._partitions), self._splitter
            if splitter.roles.time_column:
                times = partitions.map(some_places, splitter=splitter, share=TIME_SAMPLE / self._size).gather()
                splitter = replace(splitter, cuts=np.quantile(np.concatenate(times), splitter.cuts).tolist())
            self.table = self._sample(partitions, splitter)
            self._schema = self.table.schema(np.arange(len(self.table)))
            split = partitions.map(encoded, splitter=splitter, schema=self._schema, classes=self.table.classes)
            self._pieces = [split.map(itemgetter(part)) for part in (TRAIN, VALIDATION, TEST)]
            del split
            tallies = [pieces.map(_class_counts, n_classes=len(self.table.classes)) for pieces in self._pieces]
            self._counts = np.array([tally.gather() for tally in tallies])  # (parts, partitions, classes)
            self._check_counts()
            yield

    def class_counts(self, parts: frozenset[int] | None = None) -> np.ndarray:
        return self._counts[slice(None) if parts is None else list(parts)].sum((0, 1))

    def revealing_columns(self) -> list[str]:
        return revealing_columns(self.table, np.arange(len(self.table)), self.class_counts().argmin())

    def fit(self, make_method: Any, learner: Any, parts: frozenset[int], seed: int) -> Fitted:
        sample, n_classes = self.table.matrix(self._schema, np.arange(len(self.table))), len(self.table.classes)
        method, preparation = prepare_method(make_method, learner, self._schema, sample, seed)
        rows = self._pieces[TRAIN].map(_training_part, preparation=preparation, n_classes=n_classes)
        with explaining_failure(self.class_counts(parts)):
            method.set_params(n_jobs=1).fit_parts(rows, n_classes)  # Dask shares out the cores
        return Fitted(self._schema, preparation, method.to_scorer(), method.hardness_bins_)

    def scores(self, fitted: Fitted, part: int, n_jobs: int) -> np.ndarray:
        return _joined(self._pieces[part].map(_scores, fitted=fitted, n_classes=len(self.table.classes)))

    def labels(self, part: int) -> np.ndarray:
        return _joined(self._pieces[part].map(attrgetter("labels")))

    def groups(self, part: int) -> np.ndarray | None:
        return _joined(self._pieces[part].map(attrgetter("places"))) if self._splitter.roles.group_column else None

    def is_seen(self, trial: Trial) -> np.ndarray:
        hashes = _joined(self._pieces[TEST].map(attrgetter("hashes")))
        wanted = np.unique(hashes)
        seen = [_joined(self._pieces[part].map(_shared_hashes, wanted=wanted)) for part in (TRAIN, VALIDATION)]
        return np.isin(hashes, np.concatenate(seen))

    def balanced_sample(self, fitted: Fitted, part: int) -> tuple[np.ndarray, np.ndarray]:
        labels = self.labels(part)
        rows = np.sort(importance.balanced_sample(np.arange(len(labels)), labels, len(self.table.columns)))
        return _joined(self._pieces[part].map(_rows, split_among_parts(rows, self._counts[part].sum(1)))), labels[rows]

    def _sample(self, partitions: Spread, splitter: Splitter) -> Table:
        """Training rows, which settle the classes and the categories. As in one file, the first rows type a column."""
        raw = self._partitions[0].open()
        size = min(SAMPLE_ROWS, SAMPLE_CELLS // len(raw.names)) // len(self._partitions)
        batches = [
            batch for own in partitions.map(training_sample, splitter=splitter, size=size).gather() for batch in own
        ]
        if not sum(map(len, batches)):
            raise UserError(f"No training row has a value in the target {splitter.roles.target!r}.")
        sample, target = pa.concat_batches(batches), raw.require(splitter.roles.target, "dataset.target")
        reader = TargetReader(splitter.roles.target)
        reader.add(sample.column(target))
        classes = reader.finish()[1]
        first, sample = (
            batch.filter(label_numbers([batch], target, classes) >= 0) for batch in (next(raw.batches, sample), sample)
        )
        table = load_table(replace(raw, batches=iter([first, sample])), splitter.roles, splitter.notation)
        return table.take(np.arange(len(first), len(table)))

    def _check_counts(self) -> None:
        counts, classes = self._counts.sum(1), self.table.classes
        if len(classes) < 2:
            raise UserError(f"The training rows have only one class, {classes[0]!r}. A classifier needs two or more.")
        if counts.min() < FEWEST_FOR_TEST:
            part, label = divmod(int(counts.argmin()), counts.shape[1])
            raise UserError(
                f"Class {classes[label]!r} has {counts.min()} {('training', 'validation', 'test')[part]} rows, and "
                f"needs {FEWEST_FOR_TEST}. Merge or remove it, or use dataset=table, which cross-validates."
            )
        if left_out := self._size - counts.sum():
            log.warning(f"{left_out:,} rows have no label, or one that no training row has, and are left out.")


def _joined(arrays: Spread) -> np.ndarray:
    return np.concatenate(arrays.gather())


def _class_counts(piece: Piece, n_classes: int) -> np.ndarray:
    return np.bincount(piece.labels, minlength=n_classes)


def _training_part(piece: Piece, preparation: Preparation | None, n_classes: int) -> Part:
    return Part.of(preparation.transform(piece.matrix) if preparation else piece.matrix, piece.labels, None, n_classes)


def _scores(piece: Piece, fitted: Fitted, n_classes: int) -> np.ndarray:
    return fitted.uncalibrated(piece.matrix, n_jobs=1) if len(piece.labels) else np.empty((0, n_classes))


def _shared_hashes(piece: Piece, wanted: np.ndarray) -> np.ndarray:
    own = np.unique(piece.hashes)
    return own[occurs_in(own, wanted)]


def _rows(piece: Piece, rows: np.ndarray) -> np.ndarray:
    return piece.matrix[rows]
