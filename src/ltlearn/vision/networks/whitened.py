"""Features with less of what varies within a class, such as pose and background, as in discriminant analysis."""

from typing import Any

import torch
from torch import Tensor, nn

from ltlearn.vision.networks.classifier import Classifier, HeadFactory
from ltlearn.vision.networks.heads import LinearHead

# With few classes, what varies in the large ones is also what sets a rare one apart, and whitening costs accuracy.
_MAX_STRENGTH, _HALF_STRENGTH_CLASSES = 0.5, 30


class Whitener(nn.Module):
    """The identity until it is fitted."""

    matrix: Tensor

    def __init__(self, size: int) -> None:
        super().__init__()
        self.register_buffer("matrix", torch.eye(size))

    def fit(self, features: Tensor, labels: Tensor) -> None:
        """To the inverse square root of the covariance within classes, shrunk towards the identity."""
        counts = labels.bincount()
        sums = features.new_zeros(len(counts), features.shape[1]).index_add_(0, labels, features)
        deviations = (sums / counts.clamp_min(1)[:, None])[labels].sub_(features)
        variances, axes = torch.linalg.eigh((deviations.T @ deviations).cpu().double())
        if variances.mean() > 0:  # not if each class has one image
            strength = _MAX_STRENGTH / (1 + (_HALF_STRENGTH_CLASSES / len(counts)) ** 2)
            shrunk = 1 - strength + strength * variances / variances.mean()
            self.matrix.copy_(axes * shrunk.rsqrt() @ axes.T)

    def forward(self, features: Tensor) -> Tensor:
        with torch.autocast(features.device.type, enabled=False):
            return features.to(self.matrix.dtype) @ self.matrix


class WhitenedClassifier(Classifier):
    """`FrozenBackboneModule` fits its `whitener`. Under other methods it is a plain classifier."""

    def __init__(self, backbone: Any, num_classes: int, head: HeadFactory = LinearHead) -> None:
        super().__init__(backbone, num_classes, head)
        self.whitener = Whitener(backbone.num_features)

    def features(self, images: Tensor) -> Tensor:
        return self.whitener(self.backbone(images))
