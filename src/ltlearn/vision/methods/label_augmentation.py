"""Self-supervised label augmentation (Lee et al., ICML 2020): the label is the pair of a class and a quarter turn."""

from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

from ltlearn.errors import UserError, check_number
from ltlearn.vision.methods.loss_reweight import LossReweightModule
from ltlearn.vision.networks.turned import TURNS, TurnedClassifier, in_slots, turns_of


class LabelAugmentationModule(LossReweightModule):
    """The loss of the class given the turn, which may be any, plus `turn_weight` times that of the turn.

    With cross-entropy or Balanced Softmax and a weight of 1, the sum is the paper's softmax over all pairs.
    """

    network: Any

    def __init__(self, network: nn.Module, turn_weight: float = 1.0, **options: Any) -> None:
        super().__init__(network, **options)
        self.turn_weight = check_number("turn_weight", turn_weight)
        if not isinstance(network, TurnedClassifier):
            raise UserError("Label augmentation needs network=turned.")
        if self.mixing and self.mixing.blends_activations:
            raise UserError("Label augmentation turns an image after mixing, so use mixing=mixup or mixing=cutmix.")

    def training_step(self, batch: Any, batch_idx: int) -> Tensor:
        seen: list[Tensor] = []
        with self.network.backbone.register_forward_hook(lambda module, inputs, features: seen.append(features)):
            class_loss = super().training_step(batch, batch_idx)
        return class_loss + self.turn_weight * self.turn_loss(seen[0])

    def turn_loss(self, features: Tensor) -> Tensor:
        each_turn = torch.arange(TURNS, device=features.device).repeat(len(features))
        logits = self.network.head(in_slots(features.repeat_interleave(TURNS, dim=0), each_turn))
        evidence = (logits + getattr(self.loss, "adjustment", 0)).logsumexp(1)
        return functional.cross_entropy(evidence.view(-1, TURNS), turns_of(features))
