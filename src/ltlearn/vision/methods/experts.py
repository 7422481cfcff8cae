"""Experts that each answer to the loss alone, so that their mistakes differ (Wang et al., ICLR 2021)."""

from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

from ltlearn.errors import UserError, check_number
from ltlearn.vision.methods.loss_reweight import LossReweightModule
from ltlearn.vision.networks.experts import ExpertResNet
from ltlearn.vision.networks.turned import TURNS, TurnedClassifier, in_each_slot, turns_of


class ExpertsModule(LossReweightModule):
    """The sum of the experts' losses. The head reads one expert at a time, with the others' features at zero.

    `distillation` pulls each expert towards their mean prediction. In a `TurnedClassifier` each also tells the turn.
    """

    network: Any

    def __init__(self, network: nn.Module, distillation: float | None = None, **options: Any) -> None:
        super().__init__(network, **options)
        self.distillation = check_number("distillation", distillation or 0)
        if not isinstance(getattr(network, "backbone", None), ExpertResNet):
            raise UserError("method=experts needs model=experts. For another network, add method=loss_reweight.")

    def weighted_loss(self, images: Tensor, labels: Tensor, image_weights: Tensor | None = None) -> Tensor:
        head, seen = self.network.head, []
        with head.register_forward_pre_hook(lambda _, inputs: seen.extend(inputs)):  # after any mixing
            together, shares = self.mixed(images)
        losses = []
        for features in self.network.backbone.each_alone(*seen):
            logits = head(features)
            losses.append(self.loss_of(logits, shares, labels, image_weights))
            if self.distillation:
                losses.append(self.distillation * _divergence(logits, together.detach()))
            if isinstance(self.network, TurnedClassifier):
                losses.append(self.turn_loss(features))
        return torch.stack(losses).sum()

    def turn_loss(self, features: Tensor) -> Tensor:
        """Added to a softmax loss of the class given the turn, this is Lee et al.'s softmax over all pairs."""
        logits = self.network.head(in_each_slot(features)) + getattr(self.loss, "adjustment", 0)
        return functional.cross_entropy(logits.logsumexp(1).view(-1, TURNS), turns_of(features))


def _divergence(logits: Tensor, target: Tensor, temperature: float = 2.0) -> Tensor:
    own, wanted = (logits / temperature).log_softmax(1), (target / temperature).log_softmax(1)
    return temperature**2 * functional.kl_div(own, wanted, reduction="batchmean", log_target=True)
