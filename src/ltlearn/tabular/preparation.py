"""The imputing, encoding and scaling that a learner needs, fitted on training rows and kept as plain arrays."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

INDICATORS_PER_COLUMN = 32
_FLOAT32_LIMIT = 1e30  # leaves room to centre and scale


@dataclass(frozen=True, eq=False)
class Preparation:
    """Gives (x - centre) * scale for the `numeric` columns, with `fill` for missing x, then 0/1 indicators.

    Indicator i tells whether column `flagged[i]` holds `flagged_value[i]`, which is a category's code or NaN.
    With a `bend`, z becomes z / (1 + (z / bend)^2)^(1/4): outliers are drawn in, and their order is kept.
    """

    numeric: np.ndarray
    fill: np.ndarray
    centre: np.ndarray
    scale: np.ndarray
    flagged: np.ndarray
    flagged_value: np.ndarray
    bend: float

    @classmethod
    def imputing(cls, rows: np.ndarray) -> Self:
        """For trees that refuse NaN: missing values fall below all others, where one split can set them apart."""
        count, lowest = rows.shape[1], np.nan_to_num(np.fmin.reduce(rows, axis=0)).clip(-_FLOAT32_LIMIT, 0)
        zeros = np.zeros(count, np.float32)
        return cls(np.arange(count), 2 * lowest - 1, zeros, zeros + 1, np.arange(0), zeros[:0], 0.0)

    @classmethod
    def standardising(cls, rows: np.ndarray, categorical: Sequence[int] = (), bend: float = 0.0) -> Self:
        """For learners that measure distances or weigh columns."""
        numeric = np.setdiff1d(np.arange(rows.shape[1]), categorical)
        numbers = rows[:, numeric].clip(-_FLOAT32_LIMIT, _FLOAT32_LIMIT)
        with warnings.catch_warnings(action="ignore", category=RuntimeWarning):  # a column may be empty
            mean, spread = (np.nan_to_num(of(numbers, axis=0, dtype=float)) for of in (np.nanmean, np.nanstd))
        varies = np.fmax.reduce(numbers, axis=0) - np.fmin.reduce(numbers, axis=0) > 1 / _FLOAT32_LIMIT
        is_missing = np.isnan(numbers)
        flags = [(column, np.nan) for column in numeric[is_missing.any(0) & ~is_missing.all(0)]]
        for column in categorical:
            codes, counts = np.unique(rows[:, column], return_counts=True)
            flags += [(column, code) for code in codes[np.argsort(-counts, kind="stable")[:INDICATORS_PER_COLUMN]]]
        varies[:1] |= not (flags or varies.any())  # no learner takes zero columns
        centre, scale = mean[varies].astype(np.float32), (1 / np.where(spread > 0, spread, 1))[varies]
        flagged, values = np.array(flags).reshape(-1, 2).T
        return cls(
            numeric[varies], centre, centre, scale.astype(np.float32), flagged.astype(int), values.astype("f4"), bend
        )

    @property
    def sources(self) -> np.ndarray:
        """The input column behind each output column."""
        return np.concatenate([self.numeric, self.flagged])

    def keeping(self, outputs: np.ndarray) -> Self:
        """With only these output columns, which are given in ascending order."""
        numbers, flags = outputs[outputs < len(self.numeric)], outputs[outputs >= len(self.numeric)] - len(self.numeric)
        kept = {name: getattr(self, name)[numbers] for name in ("numeric", "fill", "centre", "scale")}
        return replace(self, **kept, flagged=self.flagged[flags], flagged_value=self.flagged_value[flags])

    def transform(self, rows: np.ndarray) -> np.ndarray:
        by_column = np.empty((len(self.numeric) + len(self.flagged), len(rows)), np.float32)
        numbers = by_column[: len(self.numeric)]
        with np.errstate(over="ignore"):
            np.subtract(rows.T[self.numeric], self.centre[:, None], out=numbers, casting="same_kind")
            if (is_missing := np.isnan(numbers)).any():
                np.copyto(numbers, (self.fill - self.centre)[:, None], where=is_missing)
            numbers *= self.scale[:, None]
        limit = 1e6 if self.bend else _FLOAT32_LIMIT
        numbers.clip(-limit, limit, out=numbers)
        if self.bend:
            divisor = np.square(numbers / self.bend)
            divisor += 1
            numbers /= np.sqrt(np.sqrt(divisor, out=divisor), out=divisor)
        if len(self.flagged):
            held, wanted = rows.T[self.flagged], self.flagged_value[:, None]
            by_column[len(self.numeric) :] = (held == wanted) | (np.isnan(held) & np.isnan(wanted))
        return by_column.T
