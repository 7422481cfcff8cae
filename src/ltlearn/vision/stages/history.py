"""What happens once an epoch: seeding, the check for divergence, monitors, and a row for the loggers."""

import time
from collections.abc import Sequence
from typing import Any, Protocol

import pytorch_lightning as pl
import torch
from torch import Tensor, nn

from ltlearn.errors import UserError
from ltlearn.runs import Metrics
from ltlearn.runs.loggers import Logger
from ltlearn.vision.ranks import mean_over_ranks, share_buffers
from ltlearn.vision.seeding import derive_seed, rank_seed


class Monitor(Protocol):
    def observe(self, network: nn.Module, epoch: int) -> Metrics: ...

    def state_dict(self) -> dict[str, Any]: ...

    def load_state_dict(self, state: dict[str, Any]) -> None: ...


class History(pl.Callback):
    """The loss is summed on the device and read once an epoch, so steps never wait for the host."""

    def __init__(self, stage: str, seed: int, loggers: Sequence[Logger], monitors: Sequence[Monitor]) -> None:
        self.stage, self.seed, self.loggers, self.monitors = stage, seed, loggers, monitors
        self.rows: list[dict[str, Any]] = []
        self._earlier_seconds, self._started = 0.0, time.perf_counter()

    @property
    def seconds(self) -> float:
        """Wall time of the stage, with that of the epochs before a resume."""
        return self._earlier_seconds + time.perf_counter() - self._started

    def on_train_epoch_start(self, trainer: pl.Trainer, module: pl.LightningModule) -> None:
        torch.manual_seed(derive_seed(rank_seed(self.seed, trainer.global_rank), "epoch", trainer.current_epoch))
        self._loss, self._steps, self._images = torch.zeros((), device=module.device), 0, 0
        self._epoch_started = time.perf_counter()

    def on_train_batch_end(self, trainer: pl.Trainer, module: Any, outputs: Any, batch: Any, batch_idx: int) -> None:
        self._loss += outputs["loss"]
        self._steps += 1
        self._images += sum(len(part[0]) for part in ([batch] if isinstance(batch[0], Tensor) else batch))

    def on_train_epoch_end(self, trainer: pl.Trainer, module: Any) -> None:
        epoch = trainer.current_epoch + 1
        self._loss = mean_over_ranks(self._loss)
        share_buffers(module)
        self._check_finite(module, epoch)
        seconds = time.perf_counter() - self._epoch_started
        row = {
            "train/loss": float(self._loss) / self._steps,
            "train/lr": trainer.optimizers[0].param_groups[0]["lr"],
            "train/epoch_seconds": seconds,
            "train/images_per_second": trainer.world_size * self._images / seconds,
            **{name: float(value) for name, value in trainer.callback_metrics.items()},
        }
        for monitor in self.monitors:
            row |= monitor.observe(module.network, epoch)
        self.rows.append(row)
        for logger in self.loggers:
            logger.log(self.stage, epoch, row)

    def _check_finite(self, module: pl.LightningModule, epoch: int) -> None:
        weights = [value.flatten() for value in module.state_dict().values() if value.is_floating_point()]
        if not torch.cat([self._loss[None], *weights]).isfinite().all():
            raise UserError(
                f"The loss or the weights became NaN or infinite in epoch {epoch}; earlier checkpoints are "
                "untouched. Try a lower recipe.lr or trainer.precision=32-true, in a new output_dir."
            )

    def state_dict(self) -> dict[str, Any]:
        return {
            "seconds": self.seconds,
            "rows": self.rows,
            "monitors": [monitor.state_dict() for monitor in self.monitors],
        }

    def load_state_dict(self, state_dict: dict[str, Any]) -> None:
        self._earlier_seconds, self.rows = state_dict["seconds"], state_dict["rows"]
        for monitor, state in zip(self.monitors, state_dict["monitors"], strict=True):
            monitor.load_state_dict(state)
