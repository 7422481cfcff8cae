"""Dates and times, and the numbers that a model sees of them."""

import warnings
from collections.abc import Iterable

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from ltlearn.tabular.reading.text import CellError, is_text, share_matching, without_missing

DAY = 86_400
# From seconds since 1970. Saved models name these.
PARTS = {
    "days": lambda seconds: seconds / DAY,
    "weekday": lambda seconds: (np.floor(seconds / DAY) + 3) % 7,
    "hour": lambda seconds: (seconds - np.floor(seconds / DAY) * DAY) / 3600,
}
_MONTH = r"(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
_DAY_AND_MONTH = r"^(?P<first>\d\d?)(?P<separator>[-/.])(?P<second>\d\d?)[-/.](?:\d{4}|\d\d)(?:$|[ T,])"
_CLOCK = r"^(\d\d?:\d\d(:\d\d(\.\d+)?)?( ?[aApP][mM])?)$"
_FORMS = (
    r"^\d{4}[-/.]\d\d?[-/.]\d\d?($|[ T])",
    _DAY_AND_MONTH,
    rf"(?i)^(\w+, )?(\d\d?[-. ]+{_MONTH}|{_MONTH} \d\d?)[-, ]+\d\d",
    _CLOCK,
)


def looks_like_dates(cells: pa.Array) -> bool:
    return is_text(cells) and share_matching(without_missing(cells), "|".join(f"({form})" for form in _FORMS)) > 0.5


def _day_and_month(text: pa.Array) -> tuple[pa.Array, pa.Array, pa.Array]:
    first, separator, second = pc.extract_regex(text, _DAY_AND_MONTH).flatten()
    return first.cast(pa.int8()), separator, second.cast(pa.int8())


class DateReader:
    """Reads all the date columns of one file, and learns from them whether 01/02 is in January or in February."""

    def __init__(self, day_first: bool | None = None, usually_day_first: bool | None = None) -> None:
        self.day_first, self.usually_day_first = day_first, usually_day_first

    def learn(self, columns: Iterable[pa.Array]) -> None:
        for cells in filter(is_text, columns):
            if self.day_first is None:
                first, separator, second = _day_and_month(cells)
                if pc.greater(second, 12).true_count:
                    self.day_first = False
                elif pc.greater(first, 12).true_count or pc.equal(separator, ".").true_count:
                    self.day_first = True

    def read(self, cells: pa.Array) -> np.ndarray:
        """Seconds since 1970, with NaN for what is missing. A time with an offset is moved to UTC."""
        cells = cells.cast(pa.string())
        text = without_missing(cells)
        first, _, second = _day_and_month(text)
        day_first = self.usually_day_first if self.day_first is None else self.day_first
        if day_first is None and (unclear := pc.not_equal(first, second)).true_count:
            raise CellError(cells, unclear, "may start with the day or with the month (set day_first=true or false)")
        if (swapped := pc.greater(second if day_first else first, 12)).true_count:
            raise CellError(cells, swapped, "has day and month in another order than the other dates")
        if (unlike := pc.invert(pc.match_substring_regex(text, "|".join(f"({form})" for form in _FORMS)))).true_count:
            raise CellError(cells, unlike, "is not a date like the rest of its column")

        order = r"\3-\2-\1\4" if day_first else r"\3-\1-\2\4"
        text = pc.replace_substring_regex(text, r"^(\d\d?)[-/.](\d\d?)[-/.](\d{4}),?($|[ T])", order)
        spellings = pc.replace_substring_regex(text, _CLOCK, r"1970-01-01 \1").dictionary_encode()
        distinct = spellings.dictionary.to_pandas()
        moments = _seconds(distinct, "ISO8601", False)
        # Only what is not ISO 8601 by now takes the slow parser.
        for is_short_year in (True, False):
            rest = np.isnan(moments) & (distinct.str.match(r"\d{4}") != is_short_year).to_numpy()
            moments[rest] = _seconds(distinct[rest], "mixed", bool(day_first) and is_short_year)
        seconds = pa.array(moments).take(spellings.indices)
        if (invalid := pc.is_nan(seconds)).true_count:
            raise CellError(cells, invalid, "is not a valid date")
        return seconds.to_numpy(zero_copy_only=False)


def _seconds(text: pd.Series, form: str, day_first: bool) -> np.ndarray:
    with warnings.catch_warnings(action="ignore"):
        moments = pd.to_datetime(text, format=form, dayfirst=day_first, utc=True, errors="coerce").dt.as_unit("us")
    return (moments - pd.Timestamp(0, tz="UTC").as_unit("us")).dt.total_seconds().to_numpy(float, copy=True)
