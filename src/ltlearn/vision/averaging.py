"""A moving average of the weights (Polyak and Juditsky 1992), which is what gets validated, tested and saved."""

from typing import Any

import pytorch_lightning as pl
import torch
from torch import Tensor

from ltlearn.errors import check_number


class WeightAverage(pl.Callback):
    """An exponential average of `module.network`, whose memory is the fraction `window` of the run.

    Between epochs the network holds the average, and this callback the weights that training goes on from. Lightning's
    own callback swaps them in only for its validation loop, and copies the whole module, frozen backbone included.
    """

    def __init__(self, window: float = 0.02) -> None:
        self.window = check_number("window, a fraction of the run,", window, 1e-9, 1)
        self._spare: list[Tensor] = []
        self._steps = 0

    def on_train_start(self, trainer: pl.Trainer, module: Any) -> None:
        trained = {each for group in trainer.optimizers[0].param_groups for each in group["params"]}
        self._weights = [each.detach() for each in module.network.parameters() if each in trained]
        self._network = module.network
        if trainer.current_epoch == 0:
            self._spare, self._steps = [], 0

    def on_train_epoch_start(self, trainer: pl.Trainer, module: Any) -> None:
        self._spare = [each.to(module.device) for each in self._spare or map(torch.clone, self._tracked())]
        self._swap()

    def on_train_batch_end(self, trainer: pl.Trainer, module: Any, outputs: Any, batch: Any, batch_idx: int) -> None:
        self._steps += 1
        memory = max(1.0, self.window * module.epochs * trainer.num_training_batches)
        torch._foreach_lerp_(self._spare, self._tracked(), 1 / min(self._steps, memory))

    def on_train_epoch_end(self, trainer: pl.Trainer, module: Any) -> None:
        self._swap()

    def on_validation_start(self, trainer: pl.Trainer, module: Any) -> None:
        if trainer.state.fn == "fit" and not trainer.sanity_checking:  # Lightning validates inside the epoch
            self._swap()

    def on_validation_end(self, trainer: pl.Trainer, module: Any) -> None:
        self.on_validation_start(trainer, module)

    def state_dict(self) -> dict[str, Any]:
        return {"spare": self._spare, "steps": self._steps}

    def load_state_dict(self, state_dict: dict[str, Any]) -> None:
        self._spare, self._steps = state_dict["spare"], state_dict["steps"]

    def _tracked(self) -> list[Tensor]:
        # Buffers are looked up each time, since a method may replace one.
        return self._weights + [each for each in self._network.buffers() if each.is_floating_point()]

    def _swap(self) -> None:
        held = [each.clone() for each in self._tracked()]
        torch._foreach_copy_(self._tracked(), self._spare)
        self._spare = held
