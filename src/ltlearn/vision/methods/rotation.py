"""Rotation prediction (Gidaris et al., ICLR 2018), as Yang and Xu (NeurIPS 2020) pre-train with it."""

from typing import Any

import torch
from torch import Tensor
from torch.nn import functional

from ltlearn.errors import UserError
from ltlearn.vision.methods.base import ImageMethod
from ltlearn.vision.networks.classifier import Classifier
from ltlearn.vision.recipe import Recipe


class SSPRotationModule(ImageMethod):
    """Trains `backbone` in place to tell how many quarter turns an image was given. It reads no label."""

    def __init__(self, backbone: Any, recipe: Recipe | None = None) -> None:
        super().__init__(Classifier(backbone, 4), recipe)

    def step_constants(self) -> None:
        """The turns are drawn on the device, so a replay draws new ones."""

    def training_step(self, batch: Any, batch_idx: int) -> Tensor:
        images, turns = rotate(batch[0])
        return functional.cross_entropy(self(images), turns)

    def validation_step(self, batch: Any, batch_idx: int) -> None:
        super().validation_step(rotate(batch[0]), batch_idx)

    def _log_tally(self, split: str) -> None:
        self.log(f"{split}/rotation_accuracy", self._tallies.pop().tally().metrics(split)[f"{split}/accuracy"] or 0.0)


def rotate(images: Tensor) -> tuple[Tensor, Tensor]:
    """Each image turned once, counter-clockwise, with the four angles almost equally common; and the turns."""
    count, _, height, width = images.shape
    if height != width:
        raise UserError(f"Rotation needs square images, and these are {width}x{height}. Use pretrain=moco.")
    turns, rotated = torch.randperm(4 * (count // 4 + 1), device=images.device)[:count] % 4, images.clone()
    for quarter in range(1, 4):  # picking out each angle's images would make a GPU's host wait
        rotated.copy_(torch.where((turns == quarter).view(-1, 1, 1, 1), images.rot90(quarter, (2, 3)), rotated))
    return rotated, turns
