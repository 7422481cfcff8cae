"""What every method shares: the optimiser, the schedule and evaluation."""

from collections.abc import Hashable, Sequence
from pathlib import Path
from typing import Any

import pytorch_lightning as pl
import torch
from torch import Tensor, nn

from ltlearn.errors import UserError
from ltlearn.runs import Metrics
from ltlearn.vision.data.batches import Stream, TrainBatches
from ltlearn.vision.data.datamodule import LongTailedDataModule
from ltlearn.vision.data.samplers import ShuffleSampler
from ltlearn.vision.recipe import Recipe
from ltlearn.vision.scoring import TallyMetric


class ImageMethod(pl.LightningModule):
    """Subclasses write `training_step`, and `samplers` if they need other batches than shuffled ones.

    Whatever changes during training is computed from the epoch, so resuming needs no state but weights.
    Layers that serve only training belong to the module: they are optimised and checkpointed, but not saved.
    """

    def __init__(self, network: nn.Module, recipe: Recipe | None = None) -> None:
        super().__init__()
        self.network = network.to(memory_format=torch.channels_last)  # type: ignore[call-overload]
        self.recipe = recipe or Recipe()
        self.averaging: pl.Callback | None = None
        self._tallies: list[TallyMetric] = []

    def forward(self, images: Tensor) -> Tensor:
        return self.network(images)

    def samplers(self, epoch: int) -> Sequence[Stream]:
        """Our DataModules ask for these. One sampler gives a `Batch` per step; more, or `View`s, a tuple of them."""
        return [ShuffleSampler]

    def step_constants(self) -> Hashable:
        """Define this to let `trainer.compile` replay the step: all that it reads this epoch beside tensors."""
        return None

    @property
    def is_replayable(self) -> bool:
        """False where these settings make the step draw numbers on the host."""
        return True

    def finish(self, data: LongTailedDataModule, folder: Path) -> Metrics:
        """Called once, after the run's last stage: write files of your own, and return more metrics."""
        return {}

    @property
    def epochs(self) -> int:
        if self.trainer.max_epochs is None or self.trainer.max_epochs < 1:
            raise UserError("The schedule needs the length of the run: give the Trainer max_epochs.")
        return self.trainer.max_epochs

    def configure_optimizers(self) -> torch.optim.Optimizer:
        return self.recipe.optimizer(self)

    def learning_rate(self, elapsed: float, group: dict[str, Any]) -> float:
        """The rate of one of the optimiser's parameter groups after `elapsed` epochs."""
        return self.recipe.rate(elapsed, self.epochs)

    def several(self, batch: Any, count: int) -> Sequence[Any]:
        """The `count` batches of a step, which a user's single DataLoader does not give."""
        if isinstance(batch[0], Tensor) or len(batch) != count:
            raise UserError(
                f"{type(self).__name__} takes {count} batches a step, as its samplers() lists them. "
                f"Use one of ltlearn's DataModules, or pass a list of {count} DataLoaders."
            )
        return batch

    def on_train_start(self) -> None:
        samplers = self.samplers(self.epochs - 1)
        ignored = len(samplers) == 1 and samplers[0] is not ShuffleSampler
        if ignored and not isinstance(self.trainer.train_dataloader, TrainBatches):
            raise UserError(
                "Only ltlearn's DataModules take the module's sampler. Give it to your DataLoader instead, "
                "and give the module sampler=ShuffleSampler."
            )

    def on_train_batch_start(self, batch: Any, batch_idx: int) -> None:
        elapsed = self.current_epoch + batch_idx / self.trainer.num_training_batches
        for group in self.trainer.optimizers[0].param_groups:
            group["lr"] = self.learning_rate(elapsed, group)

    def validation_step(self, batch: tuple[Tensor, Tensor], batch_idx: int) -> None:
        images, labels = batch
        with torch.autocast(self.device.type, enabled=False):
            logits = self(images)
        if not self._tallies:
            self._tallies.append(TallyMetric(logits.shape[1], sync_on_compute=not self._sees_all()).to(self.device))
        self._tallies[0].update(logits, labels)

    def test_step(self, batch: tuple[Tensor, Tensor], batch_idx: int) -> None:
        self.validation_step(batch, batch_idx)

    def on_validation_epoch_end(self) -> None:
        self._log_tally("val")

    def on_test_epoch_end(self) -> None:
        self._log_tally("test")

    def _sees_all(self) -> bool:
        """Our DataModules give every process the whole split, and others a part each."""
        return isinstance(self.trainer.datamodule, LongTailedDataModule)  # type: ignore[attr-defined]

    def _log_tally(self, split: str) -> None:
        class_counts = getattr(self.trainer.datamodule, "class_counts", None)  # type: ignore[attr-defined]
        metrics = self._tallies.pop().tally().metrics(split, class_counts)
        self.log_dict({name: float(value) for name, value in metrics.items() if value is not None}, sync_dist=True)
