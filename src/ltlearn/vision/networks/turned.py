"""A network that reads an image at its four quarter turns (Lee et al., "Self-supervised Label Augmentation", 2020)."""

from typing import Any

import torch
from torch import Tensor

from ltlearn.errors import UserError
from ltlearn.vision.networks.classifier import HeadFactory
from ltlearn.vision.networks.heads import LinearHead
from ltlearn.vision.networks.mirrored import MirroredClassifier

TURNS = 4


class TurnedClassifier(MirroredClassifier):
    """Each turn has its own quarter of the features, and so its own weights in the head.

    Training fills one quarter, at random for each image. Otherwise all are filled, at four times the cost, and a
    linear head gives the turns' mean logits.
    """

    def __init__(self, backbone: Any, num_classes: int, head: HeadFactory = LinearHead, mirror: bool = True) -> None:
        super().__init__(backbone, num_classes, lambda features, classes: head(TURNS * features, classes), mirror)

    def view_features(self, images: Tensor) -> Tensor:
        if not self.training:
            return torch.cat([self.backbone(images.rot90(turn, (2, 3))) for turn in range(TURNS)], dim=1) / TURNS
        rotated, turns = rotate(images)
        is_own = turns[:, None] == torch.arange(TURNS, device=turns.device)
        return (is_own[:, :, None] * self.backbone(rotated)[:, None]).flatten(1)


def rotate(images: Tensor) -> tuple[Tensor, Tensor]:
    """Each image turned once, counter-clockwise, with the four angles almost equally common; and the turns."""
    count, _, height, width = images.shape
    if height != width:
        raise UserError(f"Rotation needs square images, and these are {width}x{height}.")
    turns, rotated = torch.randperm(TURNS * (count // TURNS + 1), device=images.device)[:count] % TURNS, images.clone()
    for turn in range(1, TURNS):  # picking out each angle's images would make a GPU's host wait
        rotated.copy_(torch.where((turns == turn).view(-1, 1, 1, 1), images.rot90(turn, (2, 3)), rotated))
    return rotated, turns
