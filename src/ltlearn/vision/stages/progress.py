"""How far a stage is and how long it has left: a bar in a terminal or notebook, a line now and then elsewhere."""

import logging
import time
from datetime import timedelta
from typing import Any

import pytorch_lightning as pl
from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeRemainingColumn

from ltlearn.vision.ranks import is_first
from ltlearn.vision.stages.history import History

log = logging.getLogger(__name__)
REFRESH_SECONDS = 0.5
LINE_SECONDS = 5


class StageProgress(pl.Callback):
    def __init__(self, history: History) -> None:
        self.history = history
        console = Console()
        columns = (TextColumn("{task.description}"), BarColumn(), TaskProgressColumn(), TimeRemainingColumn())
        interactive = is_first() and (console.is_terminal or console.is_jupyter)
        # Refreshed from the training loop: a thread of its own would contend for the interpreter.
        self.bar = Progress(*columns, TextColumn("left"), console=console, auto_refresh=False, disable=not interactive)
        self.refreshed_at = self.printed_at = 0.0

    def on_train_start(self, trainer: pl.Trainer, module: pl.LightningModule) -> None:
        self.task = self.bar.add_task(self.history.stage, total=trainer.max_epochs, completed=trainer.current_epoch)
        if not self.bar.disable:
            self.bar.start()

    def on_train_batch_end(self, trainer: pl.Trainer, module: Any, outputs: Any, batch: Any, batch_idx: int) -> None:
        if time.monotonic() - self.refreshed_at > REFRESH_SECONDS:
            self.refreshed_at = time.monotonic()
            done = trainer.current_epoch + (batch_idx + 1) / trainer.num_training_batches
            self.bar.update(self.task, completed=done, refresh=True)

    def on_train_epoch_end(self, trainer: pl.Trainer, module: pl.LightningModule) -> None:
        done, row = trainer.current_epoch + 1, self.history.rows[-1]
        status = f"{self.history.stage} epoch {done}/{trainer.max_epochs}, loss {row['train/loss']:.3f}"
        self.bar.update(self.task, completed=done, description=status)
        left = timedelta(seconds=round(((trainer.max_epochs or done) - done) * row["train/epoch_seconds"]))
        shown = self.bar.disable and (time.monotonic() - self.printed_at > LINE_SECONDS or done == trainer.max_epochs)
        if shown:
            self.printed_at = time.monotonic()
        speed = row["train/images_per_second"]
        log.log(logging.INFO if shown else logging.DEBUG, "%s, %.0f images/s, %s left", status, speed, left)

    def close(self) -> None:
        if not self.bar.disable:
            self.bar.stop()
