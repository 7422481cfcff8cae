"""Chen et al., "Improved Baselines with Momentum Contrastive Learning" (2020)."""

import copy
from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

from ltlearn.errors import check_integer, check_number
from ltlearn.vision.data.batches import Stream, View
from ltlearn.vision.data.samplers import ShuffleSampler
from ltlearn.vision.methods.base import ImageMethod
from ltlearn.vision.networks.classifier import Classifier
from ltlearn.vision.ranks import of_all
from ltlearn.vision.recipe import Recipe

PUBLISHED_RECIPE = Recipe(lr=0.015, weight_decay=1e-4, warmup=0, schedule="cosine")
PUBLISHED_QUEUE, PUBLISHED_MOMENTUM = 65_536, 0.999


class MoCoModule(ImageMethod):
    """Trains `backbone` in place to match two views of an image against a queue of others. It reads no label.

    On a small `train_size` the queue and the momentum shrink by default, so that the queue holds at most 60% of
    the images and the key encoder follows within an epoch, as they do on ImageNet-LT. Batch norm sees the keys in
    `norm_groups` random parts and the queries whole: the same statistics on both sides would give the pairs away.
    """

    queue: Tensor

    def __init__(
        self,
        backbone: Any,
        train_size: int,
        recipe: Recipe | None = None,
        dimensions: int = 128,
        temperature: float = 0.2,
        queue_size: int | None = None,
        momentum: float | None = None,
        norm_groups: int = 4,
    ) -> None:
        super().__init__(
            Classifier(backbone, check_integer("dimensions", dimensions, 2), _projection), recipe or PUBLISHED_RECIPE
        )
        self.temperature = check_number("temperature", temperature, 1e-6)
        self.momentum = None if momentum is None else check_number("momentum", momentum, 0, 1)
        self.norm_groups = check_integer("norm_groups", norm_groups, 1)
        self.key_encoder = copy.deepcopy(self.network).requires_grad_(False)
        size = min(PUBLISHED_QUEUE, max(1, train_size * 3 // 5)) if queue_size is None else queue_size
        self.register_buffer(
            "queue", functional.normalize(torch.randn(check_integer("queue_size", size, 1), dimensions))
        )

    def samplers(self, epoch: int) -> Sequence[Stream]:
        return [ShuffleSampler, View()]

    def training_step(self, batch: Any, batch_idx: int) -> Tensor:
        first, second = (view[0] for view in self.several(batch, 2))
        queries = self._encode(self.network, first, 1)
        with torch.no_grad():
            self._follow()
            order = torch.randperm(len(second)).to(second.device)
            keys = self._encode(self.key_encoder, second[order], self.norm_groups)[order.argsort()]
        with torch.autocast(self.device.type, enabled=False):
            similarities = torch.cat([(queries * keys).sum(1, keepdim=True), queries @ self.queue.T], 1)
        self.queue = torch.cat([*of_all(keys), self.queue])[: len(self.queue)]
        return -(similarities / self.temperature).log_softmax(1)[:, 0].mean()

    def validation_step(self, batch: Any, batch_idx: int) -> None:
        """There are no classes to score."""

    def _log_tally(self, split: str) -> None:
        pass

    def _encode(self, encoder: nn.Module, images: Tensor, parts: int) -> Tensor:
        groups = images.tensor_split(max(1, min(parts, len(images) // 2)))
        return functional.normalize(torch.cat([encoder(group) for group in groups]).to(self.queue.dtype))

    def _follow(self) -> None:
        within_an_epoch = min(PUBLISHED_MOMENTUM, 1 - 1 / self.trainer.num_training_batches)
        momentum = within_an_epoch if self.momentum is None else self.momentum
        for key, query in zip(self.key_encoder.parameters(), self.network.parameters(), strict=True):
            key.lerp_(query, 1 - momentum)


def _projection(in_features: int, dimensions: int) -> nn.Module:
    return nn.Sequential(nn.Linear(in_features, in_features), nn.ReLU(), nn.Linear(in_features, dimensions))
