"""The image runs that `results/` records, each with the config that its overrides give."""

import shlex
from pathlib import Path

from ltlearn.config import compose
from ltlearn.runs.atomic import read_csv

RESULTS = Path(__file__).parents[1] / "results"


def config_of(overrides):
    return compose(shlex.split(overrides)).config


def runs_of(study):
    """Nothing if the study has not been run."""
    return read_csv(RESULTS / study / "results.csv")
