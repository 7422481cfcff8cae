"""`logger=tensorboard`."""

import importlib.util
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from ltlearn.errors import UserError
from ltlearn.runs import Run
from ltlearn.runs.loggers import Logger, curves, numbers


class TensorBoardLogger(Logger):
    def __init__(self, folder: Path) -> None:
        if not importlib.util.find_spec("tensorboard"):
            raise UserError("it needs the tensorboard extra: pip install tensorboard")
        from tensorboard.summary import Writer

        self.writer = Writer(str(folder / "tensorboard"))

    def log(self, stage: str, epoch: int, values: Mapping[str, Any]) -> None:
        self._add(curves(stage, values), epoch)

    def close(self, run: Run | None) -> None:
        self._add(numbers(run.metrics) if run else {}, 0)
        self.writer.close()

    def _add(self, values: Mapping[str, float], step: int) -> None:
        for name, value in values.items():
            self.writer.add_scalar(name, value, step)
        self.writer.flush()
