"""The networks of Yin et al., "Feature Transfer Learning for Face Recognition with Under-Represented Data"."""

from typing import Any

from torch import Tensor, nn

from ltlearn.vision.networks.classifier import Classifier, HeadFactory
from ltlearn.vision.networks.heads import LinearHead


class FilteredClassifier(Classifier):
    """The backbone's rich features pass a filter, a residual layer that starts as the identity, before the head."""

    def __init__(self, backbone: Any, num_classes: int, head: HeadFactory = LinearHead) -> None:
        super().__init__(backbone, num_classes, head)
        width = backbone.num_features
        last = nn.Linear(width, width, bias=False)
        nn.init.zeros_(last.weight)
        self.correction = nn.Sequential(nn.Linear(width, width), nn.ReLU(), last)

    def filter(self, rich: Tensor) -> Tensor:
        return rich + self.correction(rich)

    def features(self, images: Tensor) -> Tensor:
        return self.filter(self.backbone(images))


def decoder(in_features: int, channels: int) -> nn.Module:
    """(N, in_features) features to (N, channels, 32, 32) images."""
    return nn.Sequential(
        nn.Linear(in_features, 64 * 4 * 4),
        nn.Unflatten(1, (64, 4, 4)),
        nn.ReLU(),
        nn.ConvTranspose2d(64, 32, 4, stride=2, padding=1),
        nn.ReLU(),
        nn.ConvTranspose2d(32, 16, 4, stride=2, padding=1),
        nn.ReLU(),
        nn.ConvTranspose2d(16, channels, 4, stride=2, padding=1),
    )
