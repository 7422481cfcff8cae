"""(N, in_features) features to (N, num_classes) logits, in the weights' precision even under autocast."""

import copy
import math

import torch
from torch import Tensor, nn
from torch.nn import functional

from ltlearn.errors import check_choice, check_flag, check_number


class LinearHead(nn.Linear):
    """`init` is `he` (the CIFAR ResNet's), `default` (PyTorch's, as in BBN) or `sigmoid_prior`.

    The last is `he` with a bias at which every class's sigmoid starts at 1 / num_classes (Cui et al. 2019).
    """

    def __init__(self, in_features: int, num_classes: int, init: str = "he") -> None:
        super().__init__(in_features, num_classes)
        if check_choice("init", init, ("he", "default", "sigmoid_prior")) != "default":
            nn.init.kaiming_normal_(self.weight)
        if init == "sigmoid_prior":
            nn.init.constant_(self.bias, -math.log(num_classes - 1))

    def forward(self, features: Tensor) -> Tensor:
        with torch.autocast(features.device.type, enabled=False):
            return super().forward(features.to(self.weight.dtype))

    def folded(self) -> FoldedHead:
        return FoldedHead.of(self.weight, self.bias, unit_length=False)


class CosineHead(nn.Module):
    """`scale` times the cosine between the feature and each class's weight vector."""

    def __init__(self, in_features: int, num_classes: int, scale: float = 30.0) -> None:
        super().__init__()
        self.scale = check_number("scale", scale, 1e-6)
        self.weight = nn.Parameter(functional.normalize(torch.empty(num_classes, in_features).uniform_(-1, 1)))

    def forward(self, features: Tensor) -> Tensor:
        with torch.autocast(features.device.type, enabled=False):
            directions = functional.normalize(features.to(self.weight.dtype))
            return self.scale * functional.linear(directions, functional.normalize(self.weight))

    def folded(self) -> FoldedHead:
        weight = self.scale * functional.normalize(self.weight)
        return FoldedHead.of(weight, torch.zeros(len(weight)), unit_length=True)


class FoldedHead(LinearHead):
    """A re-balanced head: linear in the feature less a `centre`, scaled to `unit_length` if so set."""

    centre: Tensor

    def __init__(self, in_features: int, num_classes: int, unit_length: bool = False) -> None:
        super().__init__(in_features, num_classes)
        self.unit_length = check_flag("unit_length", unit_length)
        self.register_buffer("centre", torch.zeros(in_features))

    @classmethod
    def of(cls, weight: Tensor, bias: Tensor, unit_length: bool) -> FoldedHead:
        head = cls(weight.shape[1], len(weight), unit_length).to(weight)
        head.load_state_dict({"weight": weight, "bias": bias}, strict=False)
        return head

    def forward(self, features: Tensor) -> Tensor:
        centred = features.to(self.weight.dtype) - self.centre
        return super().forward(functional.normalize(centred) if self.unit_length else centred)

    def folded(self) -> FoldedHead:
        return copy.deepcopy(self)
