"""A network that reads an image in four quarter turns, with a part of the head for each."""

from typing import Any

import torch
from torch import Tensor
from torch.nn import functional

from ltlearn.errors import UserError
from ltlearn.vision.networks.classifier import HeadFactory
from ltlearn.vision.networks.heads import LinearHead
from ltlearn.vision.networks.mirrored import MirroredClassifier

TURNS = 4


class TurnedClassifier(MirroredClassifier):
    """The features have one slot for each turn, so one backbone acts as four experts (Lee et al., ICML 2020).

    In training an image fills one slot, chosen by its place in the batch. Otherwise it fills all, at 4 times the cost.
    """

    def __init__(self, backbone: Any, num_classes: int, head: HeadFactory = LinearHead, mirror: bool = True) -> None:
        super().__init__(backbone, num_classes, lambda features, classes: head(TURNS * features, classes), mirror)

    def features(self, images: Tensor) -> Tensor:
        if images.shape[2] != images.shape[3]:
            raise UserError(f"network=turned needs square images, not {images.shape[2]} by {images.shape[3]}.")
        if not self.training:
            views = [images, images.flip(3)] if self.mirror else [images]
            slots = [sum(self.backbone(turned(view, turn)) for view in views) for turn in range(TURNS)]
            return torch.cat(slots, dim=1) / (TURNS * len(views))  # type: ignore[arg-type]
        parts = [turned(part, turn) for turn, part in enumerate(images.tensor_split(TURNS))]
        features = self.backbone(torch.cat(parts).contiguous(memory_format=torch.channels_last))
        return in_slots(features, turns_of(features))


def turned(images: Tensor, turn: int) -> Tensor:
    return images.rot90(turn, (2, 3)).contiguous(memory_format=torch.channels_last)


def turns_of(batch: Tensor) -> Tensor:
    """The turn of each row in training."""
    rows = batch.new_zeros(len(batch), dtype=torch.long)
    return torch.cat([part + turn for turn, part in enumerate(rows.tensor_split(TURNS))])


def in_slots(features: Tensor, turns: Tensor) -> Tensor:
    return (functional.one_hot(turns, TURNS)[:, :, None] * features[:, None]).flatten(1)


def in_each_slot(features: Tensor) -> Tensor:
    """Each training row four times, with its one filled slot moved to each place."""
    filled = features.unflatten(1, (TURNS, -1)).sum(1).repeat_interleave(TURNS, dim=0)
    return in_slots(filled, torch.arange(TURNS, device=features.device).repeat(len(features)))
