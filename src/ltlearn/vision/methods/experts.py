"""Experts that each answer to the loss alone, so that their mistakes differ (Wang et al., ICLR 2021)."""

from typing import Any

import torch
from torch import Tensor, nn

from ltlearn.errors import UserError
from ltlearn.vision.methods.loss_reweight import LossReweightModule
from ltlearn.vision.networks.experts import ExpertResNet


class ExpertsModule(LossReweightModule):
    """The sum of the experts' losses. The head reads one expert at a time, with the others' features at zero."""

    network: Any

    def __init__(self, network: nn.Module, **options: Any) -> None:
        super().__init__(network, **options)
        if not isinstance(getattr(network, "backbone", None), ExpertResNet):
            raise UserError("method=experts needs model=experts. For another network, add method=loss_reweight.")

    def step_constants(self) -> bool:
        return super().step_constants()

    def weighted_loss(self, images: Tensor, labels: Tensor, image_weights: Tensor | None = None) -> Tensor:
        head, seen = self.network.head, []
        with head.register_forward_pre_hook(lambda _, inputs: seen.extend(inputs)):  # after any mixing
            _, shares = self.mixed(images)
        losses = [self.loss_of(head(own), shares, labels, image_weights) for own in self.network.backbone.apart(*seen)]
        return torch.stack(losses).sum()
