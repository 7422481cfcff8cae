"""Liu et al., "Large-Scale Long-Tailed Recognition in an Open World" (CVPR 2019)."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn

from ltlearn.errors import UserError, check_number
from ltlearn.runs import Metrics
from ltlearn.vision.data.datamodule import LongTailedDataModule
from ltlearn.vision.data.samplers import ClassAwareSampler, SamplerFactory, ShuffleSampler
from ltlearn.vision.data.source import Split
from ltlearn.vision.losses.softmax import CrossEntropyLoss
from ltlearn.vision.methods.two_stage import TwoStageMethod
from ltlearn.vision.networks.oltr import MemoryClassifier
from ltlearn.vision.networks.projection import class_vectors
from ltlearn.vision.open_set import open_set_metrics
from ltlearn.vision.recipe import Recipe

_REPEL_WEIGHT, _REPEL_MARGIN = 0.01, 10.0
_CLASSIFIER = ("network.hallucinator.", "network.selector.", "network.head.")


class OLTRModule(TwoStageMethod):
    """A plain linear classifier first. Then attention, the memory and `sampler`, with the schedule started again.

    In the second stage the features and centroids learn at `feature_rate` times the classifier's rate.
    `open_set` is a folder of images of other classes, which are only tested on.
    """

    network: MemoryClassifier

    def __init__(
        self,
        network: MemoryClassifier,
        loss: nn.Module | None = None,
        recipe: Recipe | None = None,
        sampler: SamplerFactory = ClassAwareSampler,
        first_stage: float = 0.6,
        feature_rate: float = 0.1,
        centroid_weight: float = 0.01,
        reject_below: float = 0.1,
        open_set: str | Path | None = None,
    ) -> None:
        if not isinstance(network, MemoryClassifier):
            raise UserError("OLTR needs a network with a memory: a MemoryClassifier (network=memory).")
        class_vectors(network)
        super().__init__(network, recipe, first_stage)
        self.loss = loss or CrossEntropyLoss()
        self.sampler = sampler
        self.feature_rate = check_number("feature_rate", feature_rate)
        self.centroid_weight = check_number("centroid_weight", centroid_weight)
        self.reject_below = check_number("reject_below", reject_below, 0, 1)
        self.open_set = None if open_set is None else Path(str(open_set)).expanduser()
        if self.open_set and not self.open_set.is_dir():
            raise UserError(f"open_set must be a folder of images of unknown classes; {open_set} is not a folder.")

    def setup(self, stage: str) -> None:
        super().setup(stage)
        if stage == "fit":  # so that a folder without images is refused before training
            self._unknown(self.trainer.datamodule)  # type: ignore[attr-defined]

    def samplers(self, epoch: int) -> Sequence[SamplerFactory]:
        return [ShuffleSampler if epoch < self.first_epochs else self.sampler]

    def configure_optimizers(self) -> torch.optim.Optimizer:
        return self.recipe.optimizer(self, lambda name: "classifier" if name.startswith(_CLASSIFIER) else "")

    def learning_rate(self, elapsed: float, group: dict[str, Any]) -> float:
        first = self.first_epochs
        if elapsed < first:
            return self.recipe.rate(elapsed, first)
        rate = self.recipe.rate(elapsed - first, self.epochs - first)
        return rate if group["label"] == "classifier" else rate * self.feature_rate

    @torch.no_grad()
    def on_train_epoch_start(self) -> None:
        if self.current_epoch != self.first_epochs:
            return
        sums = torch.zeros(self.network.centroids.shape, dtype=torch.float64)
        counts = torch.zeros(len(sums))
        for features, labels in self.training_features(self.network.direct_features):
            sums.index_add_(0, labels, features)
            counts += labels.bincount(minlength=len(sums))
        self.network.centroids.copy_(sums / counts.clamp_min(1)[:, None])
        for state in self.trainer.optimizers[0].state.values():
            state["momentum_buffer"].zero_()

    def training_step(self, batch: tuple[Tensor, Tensor], batch_idx: int) -> Tensor:
        images, labels = batch
        network = self.network
        if self.current_epoch < self.first_epochs:
            # The attention and `embed` are still the identity, and are left out so that they stay so.
            return self.loss(network.hallucinator(network.pooled(images, attend=False).relu()), labels).mean()
        direct = network.direct_features(images)
        logits = network.head(network.meta_embedding(direct))
        return self.loss(logits, labels).mean() + self.centroid_loss(direct, labels)

    @torch.no_grad()
    def on_train_batch_end(self, outputs: Any, batch: Any, batch_idx: int) -> None:
        # The head follows the first stage's classifier, so that the network can be validated throughout.
        if self.current_epoch < self.first_epochs:
            class_vectors(self.network).copy_(self.network.hallucinator.weight)

    def centroid_loss(self, direct: Tensor, labels: Tensor) -> Tensor:
        centroids = self.network.centroids
        attract = (direct - centroids[labels].detach()).square().sum(1).mean() / 2
        others = self.network.squared_distances(direct, centroids).scatter(1, labels[:, None], 0)
        repel = (_REPEL_MARGIN - others.mean()).relu()
        # The authors set the centroids' gradient by hand, past `centroid_weight`. `pull` adds just that gradient.
        in_batch = labels.bincount(minlength=len(centroids))[labels]
        pull = ((direct.detach() - centroids[labels]).square().sum(1) / (1 + in_batch)).mean() / 2
        return self.centroid_weight * (attract + _REPEL_WEIGHT * repel) + (pull - pull.detach())

    def finish(self, data: LongTailedDataModule, folder: Path) -> Metrics:
        unknown = self._unknown(data)
        batches = () if unknown is None else data.in_order(unknown)
        return open_set_metrics(self.network, data.test_dataloader(), batches, self.reject_below)

    def _unknown(self, data: LongTailedDataModule) -> Split | None:
        if self.open_set is None:
            return None
        unknown = data.read_unlabeled(self.open_set)
        if not len(unknown.labels):
            raise UserError(f"open_set must be a folder of images of unknown classes; {self.open_set} has no images.")
        return unknown
