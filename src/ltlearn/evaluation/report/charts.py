"""The geometry of small SVG charts. Matplotlib would add seconds to every run, and draws no tooltips."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple, Self

import numpy as np

LEFT, RIGHT, TOP, BOTTOM = 58, 444, 10, 250  # of the plot, in a drawing of 460 by 296
Values = Sequence[float] | np.ndarray
_MAX_TOOLTIPS = 400


@dataclass(frozen=True)
class Axis:
    label: str
    low: float = 0.0
    high: float = 1.0
    log: bool = False
    form: str = "{:.0%}"
    whole: bool = False

    @classmethod
    def around(cls, label: str, values: Iterable[float], whole: bool = False) -> Self:
        finite = [value for value in values if math.isfinite(value)] or [0.0]
        low, high = min(finite), max(finite)
        margin = (0 if whole else 0.05 * (high - low)) if high > low else 1 if whole else abs(high) / 2 or 1
        return cls(label, max(low - margin, min(low, 0)), high + margin, False, "{:,.0f}" if whole else "{:.4g}", whole)

    @classmethod
    def counts(cls, label: str, values: Iterable[float]) -> Self:
        positive = [value for value in values if value > 0] or [1]
        return cls(label, min(positive) / 1.6, max(positive) * 1.3, True, "{:,.0f}", True)

    def share(self, values: Values | float) -> np.ndarray:
        low, high, scaled = (
            np.log(np.maximum(each, self.low)) if self.log else np.asarray(each, float)
            for each in (self.low, self.high, values)
        )
        return ((scaled - low) / (high - low)).clip(0, 1)

    def ticks(self) -> list[tuple[float, str]]:
        if self.log:
            decades = range(math.ceil(math.log10(self.high)) + 1)
            steps = (1, 2, 5) if self.high / self.low < 1000 else (1,)
            values = [float(step * 10**decade) for decade in decades for step in steps]
        else:
            rough = max((self.high - self.low) / 6, self.whole)
            power = 10 ** math.floor(math.log10(rough))
            step = next(each * power for each in (1, 2, 5, 10) if each * power >= rough)
            values = [step * index for index in range(math.floor(self.low / step), math.ceil(self.high / step) + 1)]
        slack = 1e-9 * (self.high - self.low)
        inside = [value for value in values if self.low - slack <= value <= self.high + slack]
        return [(float(self.share(value)), self.form.format(value)) for value in inside]


class Mark(NamedTuple):
    style: str  # CSS classes
    path: str
    tooltip: str = ""


@dataclass
class Chart:
    title: str
    x: Axis
    y: Axis
    marks: list[Mark] = field(default_factory=list)
    legend: list[tuple[str, str]] = field(default_factory=list)
    kind = "chart"
    frame = (LEFT, RIGHT, TOP, BOTTOM)

    def line(self, xs: Values, ys: Values, colour: str = "first", name: str = "") -> Self:
        if len(xs) == 1:
            return self.dots(xs, ys, colour, name)
        return self._add([Mark(f"line {colour}", "M" + "L".join(self._points(xs, ys)))], colour, name)

    def dots(self, xs: Values, ys: Values, colour: str = "first", name: str = "", tooltips: Sequence[str] = ()) -> Self:
        """Many dots become small and faint, so that their density shows."""
        paths = [f"M{point}h0" for point in self._points(xs, ys)]
        if len(paths) > _MAX_TOOLTIPS:
            return self._add([Mark(f"dust {colour}", path) for path in paths], colour, name)
        marks = [Mark(f"dot {colour}", *each) for each in zip(paths, tooltips or [""] * len(paths), strict=True)]
        return self._add(marks, colour, name)

    def bars(
        self,
        starts: Values,
        width: float,
        ys: Values,
        colour: str = "first",
        name: str = "",
        tooltips: Sequence[str] = (),
    ) -> Self:
        corners = zip(self._points(starts, ys), self._across(np.add(starts, width)), self._across(starts), strict=True)
        paths = [f"M{corner}H{right:.2f}V{BOTTOM}H{left:.2f}z" for corner, right, left in corners]
        if len(paths) > _MAX_TOOLTIPS:
            return self._add([Mark(f"bar {colour}", "".join(paths))], colour, name)
        marks = [Mark(f"bar {colour}", *each) for each in zip(paths, tooltips or [""] * len(paths), strict=True)]
        return self._add(marks, colour, name)

    def _add(self, marks: list[Mark], colour: str, name: str) -> Self:
        self.marks += marks
        self.legend += [(colour, name)] * bool(name and marks)
        return self

    def _across(self, xs: Values) -> np.ndarray:
        return LEFT + (RIGHT - LEFT) * self.x.share(xs)

    def _points(self, xs: Values, ys: Values) -> list[str]:
        heights = BOTTOM - (BOTTOM - TOP) * self.y.share(ys)
        return [f"{x:.2f} {y:.1f}" for x, y in zip(self._across(xs).tolist(), heights.tolist(), strict=True)]
