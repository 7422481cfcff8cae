"""The sections that count classes, for images and tables alike."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ltlearn.evaluation.classification import shot_group
from ltlearn.evaluation.report.charts import Axis, Chart
from ltlearn.evaluation.report.page import Meter, Section, Table
from ltlearn.runs import RunFolder
from ltlearn.runs.atomic import read_csv

MAX_LISTED, _WEAKEST, _TREND_POINTS = 30, 15, 20
_GROUPS = {"many": "over 100", "medium": "20 to 100", "few": "under 20"}


class ClassResult(NamedTuple):
    name: str
    train: int
    test: int
    accuracy: float | None
    precision: float | None

    def describe(self) -> str:
        tested = "not tested" if self.accuracy is None else f"{self.accuracy:.1%} of {self.test:,} right"
        return f"{self.name}: {self.train:,} in training, {tested}"


def read_classes(folder: RunFolder) -> list[ClassResult]:
    """In label order."""
    return [
        ClassResult(
            row["class"],
            int(row["train_count"]),
            int(row["test_count"]),
            *(float(row[key]) if row[key] else None for key in ("accuracy", "precision")),
        )
        for row in read_csv(folder.per_class)
    ]


def class_section(classes: Sequence[ClassResult], with_charts: bool) -> Section:
    ranked = sorted(classes, key=lambda each: -each.train)
    tested = [each for each in ranked if each.accuracy is not None]
    note = f"{len(ranked):,} classes, with {ranked[0].train:,} down to {ranked[-1].train:,} training examples each."
    if untested := len(ranked) - len(tested):
        note += f" Classes without test examples ({untested:,}) count in no figure."
    if few := sum(each.test < 5 for each in tested):
        note += f" For classes with under five test examples ({few:,}), the accuracy is a rough guide at best."
    charts = [_sizes(ranked), _accuracy(tested)] if with_charts else []
    if len(ranked) <= MAX_LISTED:
        return Section("Classes", note, [*charts, _table(ranked, ranked[0].train)])
    weakest = sorted(tested, key=lambda each: (each.accuracy, -each.test))[:_WEAKEST]
    everything = _table(ranked, ranked[0].train, folded=f"All {len(ranked):,} classes")
    return Section("Classes", note, [*charts, _table(weakest, ranked[0].train, "Weakest classes"), everything])


def _sizes(ranked: Sequence[ClassResult]) -> Chart:
    across = Axis("classes, largest first", 0.5, len(ranked) + 0.5, form="{:,.0f}", whole=True)
    chart = Chart("Training examples", across, Axis.counts("examples (log scale)", (each.train for each in ranked)))
    width = 0.8 if len(ranked) <= 60 else 1.0
    for group, name in _GROUPS.items():
        members = {rank: each for rank, each in enumerate(ranked, 1) if shot_group(each.train) == group}
        sizes, tooltips = [each.train for each in members.values()], [each.describe() for each in members.values()]
        chart.bars(np.array(list(members)) - width / 2, width, sizes, group, name, tooltips)
    return chart


def _accuracy(tested: Sequence[ClassResult]) -> Chart:
    across = Axis.counts("training examples (log scale)", (each.train for each in tested))
    chart = Chart("Accuracy against class size", across, Axis("test accuracy of the class"))
    for group in _GROUPS:
        members = [each for each in tested if shot_group(each.train) == group]
        sizes, accuracies = [each.train for each in members], [each.accuracy or 0 for each in members]
        chart.dots(sizes, accuracies, group, tooltips=[each.describe() for each in members])
    if len(tested) > MAX_LISTED:
        sizes_log, scores = np.log([each.train for each in tested]), np.array([each.accuracy for each in tested], float)
        bins = np.digitize(
            sizes_log, np.linspace(sizes_log.min(), sizes_log.max(), min(_TREND_POINTS, len(tested) // 10))[:-1]
        )
        means = np.array([(sizes_log[bins == each].mean(), scores[bins == each].mean()) for each in np.unique(bins)])
        chart.line(np.exp(means[:, 0]), means[:, 1], "dark", "mean")
    return chart


def _table(classes: Sequence[ClassResult], largest: int, heading: str = "Class", folded: str = "") -> Table:
    rows: list[Sequence[str | Meter]] = [
        (
            each.name,
            Meter(f"{each.train:,}", each.train / largest),
            f"{each.test:,}",
            *("-" if rate is None else Meter(f"{rate:.1%}", rate) for rate in (each.accuracy, each.precision)),
        )
        for each in classes
    ]
    return Table((heading, "Training", "Test", "Accuracy (recall)", "Precision"), rows, folded=folded)
