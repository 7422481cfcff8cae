"""Khosla et al., "Supervised Contrastive Learning" (NeurIPS 2020)."""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor, nn

from ltlearn.vision.data.augment import Augmentation
from ltlearn.vision.data.batches import Stream, View
from ltlearn.vision.data.samplers import SamplerFactory, ShuffleSampler
from ltlearn.vision.losses.contrastive import SupConLoss
from ltlearn.vision.losses.softmax import CrossEntropyLoss
from ltlearn.vision.methods.base import ImageMethod
from ltlearn.vision.networks.projection import class_vectors, projection
from ltlearn.vision.recipe import Recipe


class SupConModule(ImageMethod):
    """The features learn only from contrasting each batch with its `view`.

    The head follows them by `loss` and sends no gradient back. So the network can be validated as it trains, and
    every way of re-balancing has a head to start from.
    """

    network: Any

    def __init__(
        self,
        network: nn.Module,
        loss: nn.Module | None = None,
        recipe: Recipe | None = None,
        sampler: SamplerFactory = ShuffleSampler,
        view: Augmentation | None = None,
        temperature: float = 0.1,
        projection_size: int = 128,
    ) -> None:
        super().__init__(network, recipe)
        self.loss = loss or CrossEntropyLoss()
        self.sampler, self.view = sampler, view
        self.contrast = SupConLoss(temperature)
        self.project = projection(class_vectors(network).shape[1], projection_size, batch_norm=False)

    def samplers(self, epoch: int) -> Sequence[Stream]:
        return [self.sampler, View(self.view)]

    def training_step(self, batch: Sequence[tuple[Tensor, Tensor]], batch_idx: int) -> Tensor:
        (images, labels), (viewed, _) = self.several(batch, 2)
        features = self.network.features(torch.cat([images, viewed]))
        logits = self.network.head(features[: len(labels)].detach())
        return self.contrast(self.project(features), labels.repeat(2)) + self.loss(logits, labels).mean()
