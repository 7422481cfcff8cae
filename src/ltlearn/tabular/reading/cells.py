"""What kind a column is, and reading its cells as that kind. Training and prediction share this."""

import logging
import re
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ltlearn.errors import UserError, check_choice, check_flag
from ltlearn.tabular.reading.dates import DateReader, looks_like_dates
from ltlearn.tabular.reading.header import RawTable
from ltlearn.tabular.reading.numbers import NumberReader, looks_numeric
from ltlearn.tabular.reading.text import CellError, is_text, means_missing

log = logging.getLogger(__name__)
NUMBER, CATEGORY, DATE, ID = "number", "category", "date", "id"
_MARKS = {"point": ".", "comma": ","}
_ID_NAME = re.compile(r"(?i:(^|[\W_])(id|uuid|guid)($|[\W_])|^unnamed[:_] ?\d+$|^__index_level_)|[a-z]I[dD]$")
_FEWEST_IDS = 20


@dataclass(frozen=True)
class Notation:
    """How a file is written. What is None is worked out from the file."""

    encoding: str | None = None
    decimal: str | None = None
    day_first: bool | None = None

    def __post_init__(self) -> None:
        if self.decimal is not None:
            check_choice("decimal", self.decimal, _MARKS)
        if self.day_first is not None:
            check_flag("day_first", self.day_first)


def value_kind(cells: pa.Array) -> str | None:
    """None if the cells hold no value to go by."""
    values = cells.drop_null()
    if is_text(values):
        values = values.filter(pc.invert(means_missing(values)))
    values = values[:: max(1, len(values) // 2000)]
    if not len(values):
        return None
    return DATE if looks_like_dates(values) else NUMBER if looks_numeric(values) else CATEGORY


def is_identifier(name: str, cells: pa.Array, kind: str) -> bool:
    """Text that seldom repeats, a counter, or a column with many values whose name says so."""
    values = cells.drop_null()
    if kind == DATE:
        return False
    if _ID_NAME.search(name):
        distinct = len(values.unique())
        return distinct == len(values) or distinct > max(_FEWEST_IDS, len(values) / 20)
    if kind == CATEGORY:
        return len(values) >= _FEWEST_IDS and len(values.unique()) > len(values) / 2
    return False


def is_counter(numbers: np.ndarray) -> bool:
    """Whole numbers that never repeat and leave few gaps, as row numbers do."""
    is_dense = len(numbers) >= _FEWEST_IDS and np.ptp(numbers) < 2 * len(numbers)
    return bool(is_dense and (numbers == np.round(numbers)).all() and len(np.unique(numbers)) == len(numbers))


class CellReader:
    """Reads one file's numbers and dates. `usual`, the training file's notation, settles what the file leaves open."""

    def __init__(self, raw: RawTable, given: Notation, usual: Notation | None = None, prefix: str = "") -> None:
        self.raw, self.prefix = raw, prefix
        usual_decimal = (usual and usual.decimal) or (None if raw.may_use_decimal_comma else "point")
        if usual_decimal == ("point" if raw.may_use_decimal_comma else "comma"):
            usual_decimal = None if raw.may_use_decimal_comma else "point"  # this file was not written like that one
        self._numbers = NumberReader(_MARKS.get(given.decimal or ""), _MARKS.get(usual_decimal or ""))
        self._dates = DateReader(given.day_first, usual.day_first if usual else None)
        self._warned: set[int] = set()

    @property
    def notation(self) -> Notation:
        decimal = {mark: name for name, mark in _MARKS.items()}.get(self._numbers.mark or "")
        return Notation(decimal=decimal, day_first=self._dates.day_first)

    def learn(self, batch: pa.RecordBatch, kinds: Mapping[int, str]) -> None:
        self._numbers.learn(batch.column(place) for place, kind in kinds.items() if kind == NUMBER)
        self._dates.learn(batch.column(place) for place, kind in kinds.items() if kind == DATE)

    def read(self, batch: pa.RecordBatch, place: int, kind: str, row_numbers: np.ndarray) -> np.ndarray:
        name = self.raw.names[place]
        try:
            values = (self._dates if kind == DATE else self._numbers).read(batch.column(place))
        except CellError as error:
            problem = str(error).replace("(set ", f"(set {self.prefix}")
            if self.prefix and "like the rest" in problem:
                problem += f". Mend it, or list the column in {self.prefix}categorical_columns or ignore_columns"
            where = f"{self.raw.origin}, column {name!r}, data row {row_numbers[error.position]:,}"
            raise UserError(f"{where}: {problem}.") from None
        if (is_infinite := np.abs(values) > np.finfo(np.float32).max).any():
            if place not in self._warned:
                log.warning("Column %r holds infinite values, which count as missing.", name)
            self._warned.add(place)
            values = np.where(is_infinite, np.nan, values)
        return values
