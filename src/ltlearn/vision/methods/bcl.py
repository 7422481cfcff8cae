"""Zhu et al., "Balanced Contrastive Learning for Long-Tailed Visual Recognition" (CVPR 2022)."""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor, nn

from ltlearn.errors import check_number
from ltlearn.vision.data.augment import Augmentation
from ltlearn.vision.data.batches import Stream, View
from ltlearn.vision.data.samplers import SamplerFactory, ShuffleSampler
from ltlearn.vision.losses.contrastive import BalancedContrastiveLoss
from ltlearn.vision.methods.base import ImageMethod
from ltlearn.vision.networks.projection import class_vectors, projection
from ltlearn.vision.recipe import Recipe


class BCLModule(ImageMethod):
    """`loss`, in the paper `BalancedSoftmaxLoss`, on each batch, and the balanced contrastive loss on two `view`s."""

    network: Any

    def __init__(
        self,
        network: nn.Module,
        loss: nn.Module,
        recipe: Recipe | None = None,
        sampler: SamplerFactory = ShuffleSampler,
        view: Augmentation | None = None,
        contrastive_weight: float = 0.35,
        temperature: float = 0.07,
        projection_size: int = 128,
    ) -> None:
        super().__init__(network, recipe)
        self.loss, self.sampler, self.view = loss, sampler, view
        self.contrastive_weight = check_number("contrastive_weight", contrastive_weight)
        self.contrast = BalancedContrastiveLoss(temperature)
        width = class_vectors(network).shape[1]
        self.project = projection(width, projection_size, batch_norm=True)
        self.project_class = projection(width, projection_size, batch_norm=True)

    def samplers(self, epoch: int) -> Sequence[Stream]:
        return [self.sampler, View(self.view), View(self.view)]

    def training_step(self, batch: Sequence[tuple[Tensor, Tensor]], batch_idx: int) -> Tensor:
        (images, labels), (first, _), (second, _) = self.several(batch, 3)
        features = self.network.features(torch.cat([images, first, second]))
        logits, projections = self.network.head(features[: len(labels)]), self.project(features)[len(labels) :]
        contrast = self.contrast(projections, labels.repeat(2), self.project_class(class_vectors(self.network)))
        return self.loss(logits, labels).mean() + self.contrastive_weight * contrast
