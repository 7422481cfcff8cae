"""Where a run's history goes."""

import csv
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Protocol

from ltlearn.runs.atomic import write_csv
from ltlearn.runs.folder import RunFolder


class Logger(Protocol):
    def log(self, stage: str, epoch: int, values: Mapping[str, Any]) -> None:
        """Record one epoch. A resumed run may record an epoch again."""


class CsvLogger:
    """One row of `history.csv` per stage and epoch."""

    def __init__(self, folder: Path) -> None:
        self.file = RunFolder(folder).history
        lines = self.file.read_text("utf-8").splitlines() if self.file.exists() else []
        self.rows: dict[tuple[str, int], Mapping[str, Any]] = {
            (row["stage"], int(row["epoch"])): row for row in csv.DictReader(lines)
        }

    def log(self, stage: str, epoch: int, values: Mapping[str, Any]) -> None:
        self.rows[stage, epoch] = {"stage": stage, "epoch": epoch, **values}
        write_csv(self.file, list(self.rows.values()))
