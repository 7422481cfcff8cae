"""Test-time mirroring as part of the network, so that saved and exported models do it too."""

from typing import Any

import torch
from torch import Tensor

from ltlearn.errors import check_flag
from ltlearn.vision.networks.classifier import Classifier, HeadFactory
from ltlearn.vision.networks.heads import LinearHead


class MirroredClassifier(Classifier):
    """Outside training, the features are the mean over an image and its mirror image, at twice the cost."""

    def __init__(self, backbone: Any, num_classes: int, head: HeadFactory = LinearHead, mirror: bool = True) -> None:
        super().__init__(backbone, num_classes, head)
        self.mirror = check_flag("mirror", mirror)

    def features(self, images: Tensor) -> Tensor:
        if self.training or not self.mirror:
            return self.backbone(images)
        return self.backbone(torch.cat([images, images.flip(3)])).unflatten(0, (2, -1)).mean(0)
