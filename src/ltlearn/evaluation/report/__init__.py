"""Self-contained HTML pages for a run and for a folder of runs, drawn from the runs' files alone."""

from ltlearn.evaluation.report.page import GENERATOR
from ltlearn.evaluation.report.ranking import RANKING_SUFFIXES, Ranking
from ltlearn.evaluation.report.run import write_run_report

__all__ = ["GENERATOR", "RANKING_SUFFIXES", "Ranking", "write_run_report"]
