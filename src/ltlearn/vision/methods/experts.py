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
        head, count, seen = self.network.head, len(self.network.backbone.experts), []
        with head.register_forward_pre_hook(lambda _, inputs: seen.extend(inputs)):  # after any mixing
            _, shares = self.mixed(images)
        (features,) = seen
        masks = torch.eye(count, device=features.device).repeat_interleave(features.shape[1] // count, dim=1)
        losses = [self.loss_of(head(features * mask * count), shares, labels, image_weights) for mask in masks]
        return torch.stack(losses).sum()
