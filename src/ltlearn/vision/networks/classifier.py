"""Whole networks: images to logits. Each is `head(features(images))`, which is what re-balancing needs."""

import copy
from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor, nn

from ltlearn.errors import UserError
from ltlearn.vision.networks.heads import LinearHead

HeadFactory = Callable[[int, int], nn.Module]


class Classifier(nn.Module):
    """A backbone, which states its `num_features`, and `head(num_features, num_classes)`."""

    def __init__(self, backbone: Any, num_classes: int, head: HeadFactory = LinearHead) -> None:
        super().__init__()
        self.backbone = backbone
        self.head = head(backbone.num_features, num_classes)

    def features(self, images: Tensor) -> Tensor:
        return self.backbone(images)

    def forward(self, images: Tensor) -> Tensor:
        return self.head(self.features(images))


class BilateralClassifier(nn.Module):
    """BBN's network (Zhou et al., CVPR 2020): the last block exists twice, and one head reads both."""

    def __init__(self, backbone: Any, num_classes: int, head: HeadFactory | None = None) -> None:
        super().__init__()
        if not hasattr(backbone, "split_last_block"):
            raise UserError(f"BBN needs a backbone with split_last_block(); {type(backbone).__name__} has none.")
        self.trunk, self.conventional = backbone.split_last_block()
        self.rebalancing = copy.deepcopy(self.conventional)
        if not getattr(backbone, "pretrained", False):
            # `apply` visits children first, so a parent's own initialisation has the last word.
            self.rebalancing.apply(lambda part: getattr(part, "reset_parameters", lambda: None)())
        features = 2 * backbone.num_features
        self.head = head(features, num_classes) if head else LinearHead(features, num_classes, init="default")

    def features(self, images: Tensor) -> Tensor:
        shared = self.trunk(images)
        return torch.cat([self.conventional(shared), self.rebalancing(shared)], dim=1)

    def forward(self, images: Tensor) -> Tensor:
        """Inference: one image through both branches, which is `blend` at alpha = 1/2."""
        return self.head(self.features(images))

    def blend(self, conventional: Tensor, rebalancing: Tensor, alpha: float | Tensor) -> Tensor:
        """Training: two batches of images, each with its own batch-norm statistics in the trunk."""
        # The factor 2 is in the authors' code, not in the paper.
        first = 2 * alpha * self.conventional(self.trunk(conventional))
        second = 2 * (1 - alpha) * self.rebalancing(self.trunk(rebalancing))
        return self.head(torch.cat([first, second], dim=1))
