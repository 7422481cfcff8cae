"""Where a run's history goes."""

import math
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from ltlearn.runs.atomic import read_csv, write_csv
from ltlearn.runs.folder import Run, RunFolder


class Logger:
    """Its constructor may ask for `folder` and `config`."""

    def log(self, stage: str, epoch: int, values: Mapping[str, Any]) -> None:
        """Record one epoch. A resumed run may record an epoch again."""

    def close(self, run: Run | None) -> None:
        """`run` is None if training stopped early."""


class CsvLogger(Logger):
    """One row of `history.csv` per stage and epoch."""

    def __init__(self, folder: Path) -> None:
        self.file = RunFolder(folder).history
        self.rows: dict[tuple[str, int], Mapping[str, Any]] = {
            (row["stage"], int(row["epoch"])): row for row in read_csv(self.file)
        }

    def log(self, stage: str, epoch: int, values: Mapping[str, Any]) -> None:
        self.rows[stage, epoch] = {"stage": stage, "epoch": epoch, **values}
        write_csv(self.file, list(self.rows.values()))


def numbers(values: Mapping[str, Any]) -> dict[str, float]:
    return {key: value for key, value in values.items() if value is not None and math.isfinite(value)}


def curves(stage: str, values: Mapping[str, Any]) -> dict[str, float]:
    """Named for dashboards, which give each prefix a section: `fit/loss`, `fit/val_accuracy`."""
    return {f"{stage}/{key.removeprefix('train/').replace('/', '_')}": value for key, value in numbers(values).items()}
