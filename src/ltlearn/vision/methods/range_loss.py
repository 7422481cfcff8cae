"""Range loss (Zhang et al., ICCV 2017), adapted from face recognition."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from ltlearn.errors import check_integer
from ltlearn.vision.data.samplers import EpochSampler, SamplerFactory, ShuffleSampler
from ltlearn.vision.losses.range import RangeLoss
from ltlearn.vision.losses.softmax import CrossEntropyLoss
from ltlearn.vision.methods.base import ImageMethod
from ltlearn.vision.recipe import Recipe


class GroupedSampler(EpochSampler):
    """Every image once, in runs of up to `group_size` of one class, so that rare classes too have pairs in a batch."""

    def __init__(self, labels: Tensor | np.ndarray | Sequence[int], seed: int = 0, group_size: int = 4) -> None:
        super().__init__(labels, seed)
        self.group_size = check_integer("group_size", group_size, 1)

    def draw(self, random: torch.Generator) -> Tensor:
        order = torch.randperm(len(self), generator=random)
        classes = order[self.labels[order].argsort(stable=True)].split(self.labels.bincount().tolist())
        groups = [group for members in classes for group in members.split(self.group_size)]
        return torch.cat([groups[index] for index in torch.randperm(len(groups), generator=random).tolist()])


class RangeLossModule(ImageMethod):
    """`loss` of the logits plus `feature_loss`, which may be any module of `(features, labels)`."""

    network: Any

    def __init__(
        self,
        network: nn.Module,
        loss: nn.Module | None = None,
        recipe: Recipe | None = None,
        sampler: SamplerFactory = ShuffleSampler,
        feature_loss: nn.Module | None = None,
    ) -> None:
        super().__init__(network, recipe)
        self.loss = loss or CrossEntropyLoss()
        self.sampler = sampler
        self.feature_loss = feature_loss or RangeLoss()

    def samplers(self, epoch: int) -> Sequence[SamplerFactory]:
        return [self.sampler]

    def training_step(self, batch: tuple[Tensor, Tensor], batch_idx: int) -> Tensor:
        images, labels = batch
        features = self.network.features(images)
        return self.loss(self.network.head(features), labels).mean() + self.feature_loss(features, labels)
