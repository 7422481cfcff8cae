"""The network of Liu et al., "Large-Scale Long-Tailed Recognition in an Open World" (CVPR 2019)."""

from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

from ltlearn.errors import UserError, check_flag, check_integer
from ltlearn.vision.networks.classifier import HeadFactory
from ltlearn.vision.networks.heads import CosineHead, LinearHead

_REACH = 10  # over the distance to the nearest centroid, it scales the embedding


class SquashedCosineHead(CosineHead):
    """Cosine logits times |v| / (1 + |v|), so that a short embedding gives a flat prediction."""

    def __init__(self, in_features: int, num_classes: int, scale: float = 16.0) -> None:
        super().__init__(in_features, num_classes, scale)

    def forward(self, features: Tensor) -> Tensor:
        length = features.to(self.weight.dtype).norm(dim=1, keepdim=True)
        return super().forward(features) * length / (1 + length)


class ModulatedAttention(nn.Module):
    """X + A * S(X) on (N, C, H, W) maps: self-attention S, let through by a softmax A over the places.

    A comes from a linear layer on a `grid` by `grid` map. Maps of other sizes are resampled for it.
    """

    def __init__(self, channels: int, grid: int) -> None:
        super().__init__()
        self.grid = check_integer("grid", grid, 1)
        self.query, self.key, self.value = (nn.Linear(channels, channels // 2) for _ in range(3))
        for layer in (self.query, self.key, self.value):
            nn.init.kaiming_normal_(layer.weight)
            nn.init.zeros_(layer.bias)
        self.out = nn.Linear(channels // 2, channels, bias=False)
        nn.init.zeros_(self.out.weight)
        self.places = nn.Linear(channels * grid**2, grid**2)

    def forward(self, maps: Tensor) -> Tensor:
        rows = maps.flatten(2).mT
        attended = (self.query(rows) @ self.key(rows).mT).softmax(2) @ self.value(rows)
        scores = self.places(_resized(maps, (self.grid, self.grid)).flatten(1)).unflatten(1, (1, self.grid, self.grid))
        gate = _resized(scores, maps.shape[2:]).flatten(2).softmax(2)
        return maps + (gate * self.out(attended).mT).reshape(maps.shape)


def _resized(maps: Tensor, size: tuple[int, ...]) -> Tensor:
    return maps if maps.shape[2:] == size else functional.interpolate(maps, size, mode="bilinear")


class MemoryClassifier(nn.Module):
    """Its features are OLTR's meta-embedding: the direct feature, enriched from a memory of class centroids."""

    def __init__(
        self,
        backbone: Any,
        num_classes: int,
        head: HeadFactory = SquashedCosineHead,
        attention: bool = True,
        grid: int = 8,
    ) -> None:
        super().__init__()
        if check_flag("attention", attention) and not hasattr(backbone, "feature_map"):
            raise UserError(
                f"OLTR's attention needs a backbone with feature_map(images); {type(backbone).__name__} has none. "
                "Set network.attention=false."
            )
        width = backbone.num_features
        self.backbone = backbone
        self.attention = ModulatedAttention(width, grid) if attention else None
        # The authors start this layer at random. As the identity, it hands on what the first stage has learned.
        self.embed = nn.Linear(width, width)
        nn.init.eye_(self.embed.weight)
        nn.init.zeros_(self.embed.bias)
        self.hallucinator = LinearHead(width, num_classes)
        self.selector = nn.Linear(width, width)
        self.centroids = nn.Parameter(torch.zeros(num_classes, width))
        self.head = head(width, num_classes)

    def pooled(self, images: Tensor, attend: bool) -> Tensor:
        if self.attention is None:
            return self.backbone(images).to(self.centroids.dtype)
        maps = self.backbone.feature_map(images)
        return (self.attention(maps) if attend else maps).mean((2, 3), dtype=self.centroids.dtype)

    def direct_features(self, images: Tensor) -> Tensor:
        pooled = self.pooled(images, attend=True)
        with torch.autocast(images.device.type, enabled=False):
            return self.embed(pooled).relu()

    def squared_distances(self, direct: Tensor, centroids: Tensor) -> Tensor:
        with torch.autocast(direct.device.type, enabled=False):
            return direct.square().sum(1, keepdim=True) + centroids.square().sum(1) - 2 * direct @ centroids.T

    def meta_embedding(self, direct: Tensor) -> Tensor:
        centroids = self.centroids.detach()  # only the centroid loss moves them
        with torch.autocast(direct.device.type, enabled=False):
            memory = self.hallucinator(direct).softmax(1) @ centroids
            nearest = self.squared_distances(direct, centroids).amin(1, keepdim=True).clamp_min(1e-4).sqrt()
            return _REACH / nearest * (direct + self.selector(direct).tanh() * memory)

    def features(self, images: Tensor) -> Tensor:
        return self.meta_embedding(self.direct_features(images))

    def forward(self, images: Tensor) -> Tensor:
        return self.head(self.features(images))
