"""A study's figure."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from ltlearn.errors import UserError
from ltlearn.evaluation.study_table import StudyTable
from ltlearn.runs import RunFolder
from ltlearn.runs.atomic import atomic_path, read_csv


@contextmanager
def panels(file: Path, title: str, rows: int = 1, columns: int = 1) -> Iterator[Any]:
    """A grid of axes that is saved on leaving. Labels stay text, dollar signs included."""
    import matplotlib
    from matplotlib.figure import Figure

    with matplotlib.rc_context({"text.parse_math": False, "axes.formatter.use_mathtext": False}):
        figure = Figure((max(6.0, 4.2 * columns), 3.8 * rows), layout="constrained")
        figure.suptitle(title, wrap=True)
        yield figure.subplots(rows, columns, squeeze=False)
        with atomic_path(file) as temporary:
            figure.savefig(temporary, format="png", dpi=110)


def lines(table: StudyTable, file: Path) -> None:
    """The rows along the horizontal axis, and one line for each column."""
    with panels(file, table.title) as ((axes,),):
        for column in table.columns:
            values = [table.values(row, column) or [np.nan] for row in table.rows]
            means, spreads = [np.mean(each) for each in values], [np.std(each) for each in values]
            ours = axes.errorbar(table.rows, means, spreads, marker="o", label=column or "ours")
            published = np.array([table.published(row, column) for row in table.rows], float)
            if not np.isnan(published).all():
                axes.plot(table.rows, published, "x--", color=ours[0].get_color(), label=f"{column} (published)")
        axes.set_ylabel(f"{table.metrics[0]} {table.unit}")
        axes.legend()


def heatmap(table: StudyTable, file: Path) -> None:
    means = np.array([[np.mean(table.values(row, each) or np.nan) for each in table.columns] for row in table.rows])
    with panels(file, table.title) as ((axes,),):
        axes.figure.colorbar(axes.imshow(means, cmap="YlOrRd", aspect="auto"), label=f"{table.metrics[0]} {table.unit}")
        axes.set_xticks(range(len(table.columns)), table.columns)
        axes.set_yticks(range(len(table.rows)), table.rows)
        for (row, column), mean in np.ndenumerate(means):
            text = "not run" if np.isnan(mean) else f"{mean:.2f}"
            axes.text(column, row, text, ha="center", va="center", bbox={"color": "white", "alpha": 0.7})


def hardness_bins(table: StudyTable, file: Path) -> None:
    """For each cell: all majority rows, then the rows drawn for an early, a middle and the last member."""
    from matplotlib.ticker import NullFormatter

    with panels(file, table.title, len(table.runs), 4) as grid:
        for row_axes, (cell, runs) in zip(grid, table.runs.items(), strict=True):
            source = RunFolder(runs[0].path).hardness_bins
            if not source.exists():
                raise UserError(f"study.figure=hardness_bins needs experiment=spe, and {', '.join(cell)} is not.")
            members: dict[str, list[dict[str, str]]] = {}
            for entry in read_csv(source):
                members.setdefault(entry["member"], []).append(entry)
            first, middle, last = (list(members.values())[index] for index in (0, len(members) // 2, -1))
            shown = [(last, ""), (first, "drawn_"), (middle, "drawn_"), (last, "drawn_")]
            for axes, (bins, prefix) in zip(row_axes, shown, strict=True):
                positions = np.array([int(entry["bin"]) for entry in bins])
                for shift, key, label in ((-0.2, "rows", "rows"), (0.2, "hardness", "summed hardness")):
                    axes.bar(positions + shift, [float(entry[prefix + key]) for entry in bins], 0.4, label=label)
                alpha = float(bins[0]["alpha"])
                drawn = f"drawn at alpha = {alpha if alpha < 1e12 else np.inf:.3g}"
                axes.sharey(row_axes[0])
                axes.set(
                    title=drawn if prefix else f"{cell[0]}: all majority rows", xlabel="hardness bin", yscale="log"
                )
                axes.yaxis.set_major_formatter("{x:g}")
                axes.yaxis.set_minor_formatter(NullFormatter())
            row_axes[0].legend()
