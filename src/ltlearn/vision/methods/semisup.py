"""Yang and Xu, "Rethinking the Value of Labels for Improving Class-Imbalanced Learning" (NeurIPS 2020)."""

from typing import Any

import torch
from torch import Tensor

from ltlearn.errors import UserError, check_number
from ltlearn.vision.methods.loss_reweight import LossReweightModule


class SemiSupModule(LossReweightModule):
    """L(labelled) + omega L(pseudo-labelled): a pseudo-labelled image weighs `omega` times a labelled one.

    Takes all that `LossReweightModule` does. Its batches are (images, labels, is_pseudo), as
    `datamodule.variant(pseudo_labeled)` gives them.
    """

    takes_marked_batches = True

    def __init__(self, *arguments: Any, omega: float = 1.0, **options: Any) -> None:
        super().__init__(*arguments, **options)
        self.omega = check_number("omega", omega)

    def step_constants(self) -> bool:
        return super().step_constants()

    def training_step(self, batch: Any, batch_idx: int) -> Tensor:
        images, labels, *marks = self.joined(batch)
        if not marks:
            raise UserError("SemiSupModule takes batches of (images, labels, is_pseudo).")
        return self.weighted_loss(images, labels, None if self.omega == 1 else torch.where(marks[0], self.omega, 1.0))
