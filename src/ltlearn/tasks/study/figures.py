"""The figures that a study may name."""

from collections.abc import Callable
from pathlib import Path

from ltlearn.errors import UserError
from ltlearn.evaluation import study_plots
from ltlearn.evaluation.embedding import plot_embedding
from ltlearn.evaluation.study_table import StudyTable
from ltlearn.runs import RunFolder
from ltlearn.runs.atomic import read_csv


def tsne(table: StudyTable, file: Path) -> None:
    """For each cell, its first run's training and test features."""
    if any(runs[0].config["kind"] != "images" for runs in table.runs.values()):
        raise UserError("study.figure=tsne needs image runs.")
    from ltlearn.vision.embedding import embed

    with study_plots.panels(file, table.title, len(table.runs), 2) as grid:
        for row_axes, (cell, (run, *_)) in zip(grid, table.runs.items(), strict=True):
            embedding, names = embed(run), [row["class"] for row in read_csv(RunFolder(run.path).per_class)]
            for axes, split in zip(row_axes, ("train", "test"), strict=True):
                plot_embedding(axes, embedding, split, names)
                axes.set_title(", ".join(filter(None, (*cell, split))))


FIGURES: dict[str, Callable[[StudyTable, Path], None]] = {
    "lines": study_plots.lines,
    "heatmap": study_plots.heatmap,
    "tsne": tsne,
    "hardness_bins": study_plots.hardness_bins,
}
