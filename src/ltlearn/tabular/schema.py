"""How a model's columns become its matrix of numbers."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ltlearn.errors import UserError
from ltlearn.tabular.reading.cells import CATEGORY, CellReader, Notation
from ltlearn.tabular.reading.dates import PARTS
from ltlearn.tabular.reading.header import RawTable, listed
from ltlearn.tabular.reading.text import category_keys


@dataclass(frozen=True)
class Column:
    """A number or a category gives one feature, and a date one for each of its `parts`."""

    name: str
    kind: str
    parts: Sequence[str] = ()
    categories: Sequence[str] = ()  # the keys of codes 0, 1, ...; any other value gets the next code

    @property
    def width(self) -> int:
        return len(self.parts) or 1

    def features(self, values: np.ndarray) -> list[np.ndarray]:
        return [PARTS[part](values) for part in self.parts] or [values]

    def codes(self, keys: pa.Array) -> np.ndarray:
        codes = pc.index_in(keys, pa.array(self.categories, pa.string())).fill_null(len(self.categories))
        return pc.if_else(keys.is_valid(), codes, None).to_numpy(zero_copy_only=False)


def feature_columns(columns: Sequence[Column]) -> list[Column]:
    """The column behind each feature."""
    return [column for column in columns for _ in range(column.width)]


def categorical_features(columns: Sequence[Column]) -> list[int]:
    return [place for place, column in enumerate(feature_columns(columns)) if column.kind == CATEGORY]


@dataclass(frozen=True)
class Schema:
    columns: Sequence[Column]
    id_columns: Sequence[str]
    notation: Notation

    def encode(self, raw: RawTable, given: Notation) -> Iterator[tuple[pa.RecordBatch, np.ndarray]]:
        """Each batch of a new table, with its matrix."""
        found = [raw.find(column.name) for column in self.columns]
        # `x` may stand in for `X`, but not for both `x` and `X`.
        missing = [
            column.name
            for column, place in zip(self.columns, found, strict=True)
            if place is None or (raw.names[place] != column.name and found.count(place) > 1)
        ]
        if missing:
            raise UserError(f"{raw.origin} lacks columns that the model was trained on: {listed(missing)}. Add them.")
        places = {place: column for place, column in zip(found, self.columns, strict=True) if place is not None}
        reader, done = CellReader(raw, given, self.notation), 0
        for batch in raw.batches:
            reader.learn(batch, {place: column.kind for place, column in places.items()})
            row_numbers = np.arange(done + 1, done + len(batch) + 1)
            features = []
            for place, column in places.items():
                if column.kind == CATEGORY:
                    features.append(column.codes(category_keys(batch.column(place))))
                else:
                    features += column.features(reader.read(batch, place, column.kind, row_numbers))
            done += len(batch)
            yield batch, np.array(features, np.float32).T
