"""The sections of a table run."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from ltlearn.evaluation.report.charts import Axis, Chart
from ltlearn.evaluation.report.page import Meter, Section, Table
from ltlearn.runs import Metrics, RunFolder
from ltlearn.runs.atomic import read_csv

_TOP_COLUMNS = 20
Rows = Sequence[Mapping[str, str]]


def table_sections(folder: RunFolder, metrics: Metrics) -> Iterator[Section]:
    if curve := read_csv(folder.precision_recall):
        yield _precision_recall(curve, metrics)
    if importance := read_csv(folder.feature_importance):
        yield _importance(importance)
    if bins := read_csv(folder.hardness_bins):
        yield _hardness(bins)


def _column(rows: Rows, name: str) -> np.ndarray:
    return np.array([float(row[name]) for row in rows])


def _precision_recall(curve: Rows, metrics: Metrics) -> Section:
    cuts, precision, recall = (_column(curve, name) for name in ("threshold", "precision", "recall"))
    chart = Chart("Precision and recall", Axis("recall"), Axis("precision"))
    chart.line([0, 1], [precision[-1]] * 2, "guide", "chance").line([0, *recall], [precision[0], *precision])
    by_threshold = Chart("By threshold", Axis("threshold", form="{:.1f}"), Axis(""))
    by_threshold.line(cuts, precision, "first", "precision").line(cuts, recall, "medium", "recall")
    note = "For the rarest class, on the test rows."
    threshold, found, right = (metrics.get(key) for key in ("threshold", "test/recall", "test/precision"))
    if found is not None and right is not None:
        chart.dots([found], [right], "second", "the model's decisions")
        note += f" The model finds {found:.1%} of them, and {right:.1%} of its alerts are right."
    if threshold is not None:
        by_threshold.line([threshold] * 2, [0, 1], "second", f"chosen: {threshold:.3g}")
        note += f" Its threshold, {threshold:.4g}, was chosen without these rows."
    return Section("Precision and recall", note, [chart, by_threshold])


def _importance(rows: Rows) -> Section:
    falls = _column(rows, "importance")
    shares = falls.clip(0) / (falls.max() if falls.max() > 0 else 1)
    cells: list[Sequence[str | Meter]] = [
        (row["column"], Meter(f"{fall:.4f}", share)) for row, fall, share in zip(rows, falls, shares, strict=True)
    ]
    parts = [Table(("Column", "Importance"), cells[:_TOP_COLUMNS])]
    if len(cells) > _TOP_COLUMNS:
        parts.append(Table(("Column", "Importance"), cells, folded=f"All {len(cells):,} columns"))
    note = "How far shuffling a column lowers the probability of the true class, on validation rows."
    return Section("Feature importance", note, parts)


def _hardness(rows: Rows) -> Section:
    name = rows[0]["class"]
    members: dict[str, list[Mapping[str, str]]] = {}
    for row in rows:
        if row["class"] == name:
            members.setdefault(row["member"], []).append(row)
    up, charts = Axis.counts("rows (log scale)", _column(rows, "rows")), []
    for member in dict.fromkeys([next(iter(members)), next(reversed(members))]):
        bins, places = members[member], _column(members[member], "bin") + 1
        across = Axis("hardness bin, easiest first", 0.5, _column(rows, "bin").max() + 1.5, form="{:.0f}", whole=True)
        tooltips = [f"hardness {float(row['low']):.3g} to {float(row['high']):.3g}" for row in bins]
        chart = Chart(f"Member {member}", across, up)
        chart.bars(places - 0.4, 0.4, _column(bins, "rows"), "guide", "all rows", tooltips)
        charts.append(chart.bars(places, 0.4, _column(bins, "drawn_rows"), "first", "drawn", tooltips))
    note = f"The rows of the class {name!r} by how wrong the ensemble was so far, and those that it drew to learn from."
    return Section("Hardness bins", note, charts)
