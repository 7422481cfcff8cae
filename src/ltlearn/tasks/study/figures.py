"""The figures that a study may name."""

from collections.abc import Callable
from pathlib import Path

from ltlearn.evaluation import study_plots
from ltlearn.evaluation.study_table import StudyTable

FIGURES: dict[str, Callable[[StudyTable, Path], None]] = {
    "lines": study_plots.lines,
    "heatmap": study_plots.heatmap,
    "hardness_bins": study_plots.hardness_bins,
}
