"""Rotation prediction (Gidaris et al., ICLR 2018), as Yang and Xu (NeurIPS 2020) pre-train with it."""

from typing import Any

from torch import Tensor
from torch.nn import functional

from ltlearn.vision.methods.base import ImageMethod
from ltlearn.vision.networks.classifier import Classifier
from ltlearn.vision.networks.turned import TURNS, rotate
from ltlearn.vision.recipe import Recipe


class SSPRotationModule(ImageMethod):
    """Trains `backbone` in place to tell how many quarter turns an image was given. It reads no label."""

    def __init__(self, backbone: Any, recipe: Recipe | None = None) -> None:
        super().__init__(Classifier(backbone, TURNS), recipe)

    def step_constants(self) -> None:
        """The turns are drawn on the device, so a replay draws new ones."""

    def training_step(self, batch: Any, batch_idx: int) -> Tensor:
        images, turns = rotate(batch[0])
        return functional.cross_entropy(self(images), turns)

    def validation_step(self, batch: Any, batch_idx: int) -> None:
        super().validation_step(rotate(batch[0]), batch_idx)

    def _log_tally(self, split: str) -> None:
        self.log(f"{split}/rotation_accuracy", self._tallies.pop().tally().metrics(split)[f"{split}/accuracy"] or 0.0)
