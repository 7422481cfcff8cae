"""Self-supervised label augmentation (Lee et al., ICML 2020): each class at each quarter turn is a label."""

from typing import Any

import torch
from torch import Tensor, nn

from ltlearn.errors import UserError
from ltlearn.vision.losses.base import Counts, as_counts
from ltlearn.vision.methods.loss_reweight import LossReweightModule
from ltlearn.vision.networks.turned import TURNS, TurnedClassifier


class TurnsModule(LossReweightModule):
    """`loss` for the class given the turn, plus cross-entropy for the turn.

    With Balanced Softmax as `loss`, the sum is Balanced Softmax over all the pairs of class and turn.
    """

    network: Any
    log_counts: Tensor

    def __init__(self, network: nn.Module, class_counts: Counts, **options: Any) -> None:
        super().__init__(network, **options)
        if not isinstance(network, TurnedClassifier):
            raise UserError("method=turns needs network=turned. For another network, add method=loss_reweight.")
        if self.mixing and any(layer.startswith("backbone") for layer in self.mixing.layers):
            raise UserError("method=turns cannot mix inside the backbone. Use mixing=mixup or mixing=cutmix.")
        self.register_buffer("log_counts", as_counts(class_counts).log().float(), persistent=False)

    def step_constants(self) -> bool:
        return super().step_constants()

    def weighted_loss(self, images: Tensor, labels: Tensor, image_weights: Tensor | None = None) -> Tensor:
        head, seen = self.network.head, []
        with head.register_forward_pre_hook(lambda _, inputs: seen.extend(inputs)):  # after any mixing
            logits, shares = self.mixed(images)
        (features,) = seen
        # Moved to another quarter, the features meet the weights of a wrong turn.
        wrong = [head(features.roll(turn * features.shape[1] // TURNS, dims=1)) for turn in range(1, TURNS)]
        turn_logits = (torch.stack([logits, *wrong]) + self.log_counts).logsumexp(2)
        return self.loss_of(logits, shares, labels, image_weights) - turn_logits.log_softmax(0)[0].mean()
