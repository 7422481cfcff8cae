"""(N, in_features) features to (N, num_classes) logits, in the weights' precision even under autocast."""

import math

import torch
from torch import Tensor, nn
from torch.nn import functional

from ltlearn.errors import check_choice, check_number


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
