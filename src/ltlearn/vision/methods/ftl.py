"""Yin et al., "Feature Transfer Learning for Face Recognition with Under-Represented Data" (CVPR 2019), adapted."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, Self

import torch
from torch import Tensor, nn
from torch.nn import functional

from ltlearn.errors import UserError, check_integer, check_number
from ltlearn.vision.data.samplers import ClassBalancedSampler, SamplerFactory, ShuffleSampler
from ltlearn.vision.losses.base import Counts, as_counts, per_sample_losses
from ltlearn.vision.losses.softmax import CrossEntropyLoss
from ltlearn.vision.methods.two_stage import TwoStageMethod
from ltlearn.vision.networks.ftl import FilteredClassifier, decoder
from ltlearn.vision.recipe import Recipe
from ltlearn.vision.scoring import inference


@dataclass(frozen=True)
class Variation:
    """Where each class lies, and the main directions in which the regular classes vary."""

    centres: Tensor  # (C, D)
    spreads: Tensor  # (C,) mean squared distances from the centre
    directions: Tensor  # (D, rank), orthonormal

    @classmethod
    def measure(cls, batches: Iterable[tuple[Tensor, Tensor]], is_tail: Tensor, width: int, variance: float) -> Self:
        """From one pass over float64 features. The directions hold the share `variance` of the variation."""
        counts, squares = torch.zeros(2, len(is_tail), dtype=torch.float64)
        sums, moments = counts.new_zeros(len(is_tail), width), counts.new_zeros(width, width)
        for features, labels in batches:
            counts += labels.bincount(minlength=len(counts))
            sums.index_add_(0, labels, features)
            squares.index_add_(0, labels, features.square().sum(1))
            regular = features[~is_tail[labels]]
            moments += regular.T @ regular
        centres = sums / counts[:, None]
        energies, directions = torch.linalg.eigh(moments - centres[~is_tail].T @ sums[~is_tail])
        # They come in rising order: the weakest directions are dropped.
        kept = energies.cumsum(0) > (1 - variance) * energies.sum()
        return cls(centres, squares / counts - centres.square().sum(1), directions[:, kept])

    def to(self, like: Tensor) -> Self:
        return type(self)(*(value.to(like) for value in vars(self).values()))

    def is_hard(self, features: Tensor, labels: Tensor) -> Tensor:
        return (features - self.centres[labels]).square().sum(1) > self.spreads[labels]

    def transfer(self, features: Tensor, labels: Tensor, targets: Tensor) -> Tensor:
        """Features of the classes `targets` that differ from their centres as `features` do from theirs."""
        with torch.autocast(features.device.type, enabled=False):
            return self.centres[targets] + (features - self.centres[labels]) @ self.directions @ self.directions.T


class FTLModule(TwoStageMethod):
    """A classifier and auto-encoder first. Then, at `second_rate` times the recipe's rate, two kinds of epoch in turn.

    In one, the filter and head learn from `sampler`'s batches and from tail features that borrow the variation
    of regular classes. In the other, all but the head learns as at first. Tail classes have at most `tail_size`
    images: by default the geometric mean of the largest and the smallest class.
    """

    network: FilteredClassifier
    is_tail: Tensor
    variation: Variation  # measured anew at the start of each epoch that needs it

    def __init__(
        self,
        network: FilteredClassifier,
        class_counts: Counts,
        in_channels: int = 3,
        loss: nn.Module | None = None,
        recipe: Recipe | None = None,
        sampler: SamplerFactory = ClassBalancedSampler,
        first_stage: float = 0.85,
        second_rate: float = 0.05,
        tail_size: int | None = None,
        variance: float = 0.95,
        reconstruction_weight: float = 1.0,
        logit_penalty: float = 0.25,
    ) -> None:
        if not isinstance(network, FilteredClassifier):
            raise UserError("FTL needs a network with a filter: a FilteredClassifier (network=filtered).")
        super().__init__(network, recipe, first_stage)
        self.loss = loss or CrossEntropyLoss()
        self.sampler = sampler
        self.second_rate = check_number("second_rate", second_rate)
        self.variance = check_number("variance", variance, 0, 1)
        self.reconstruction_weight = check_number("reconstruction_weight", reconstruction_weight)
        self.logit_penalty = check_number("logit_penalty", logit_penalty)
        self.decoder = decoder(network.backbone.num_features, in_channels)
        self.register_buffer("is_tail", _tail_classes(as_counts(class_counts), tail_size), persistent=False)

    def transfers(self, epoch: int) -> bool:
        # Counted from the end, so that the last epoch leaves the head corrected.
        return epoch >= self.first_epochs and (self.epochs - epoch) % 2 == 1

    def samplers(self, epoch: int) -> Sequence[SamplerFactory]:
        return [self.sampler if self.transfers(epoch) else ShuffleSampler]

    def learning_rate(self, elapsed: float, group: dict[str, Any]) -> float:
        first = self.first_epochs
        return self.recipe.rate(elapsed, first) if elapsed < first else self.second_rate * self.recipe.lr

    def on_train_epoch_start(self) -> None:
        if self.transfers(self.current_epoch):
            backbone = self.network.backbone
            batches = self.training_features(backbone)
            variation = Variation.measure(batches, self.is_tail.cpu(), backbone.num_features, self.variance)
            self.variation = variation.to(next(self.decoder.parameters()))

    def training_step(self, batch: tuple[Tensor, Tensor], batch_idx: int) -> Tensor:
        images, labels = batch
        if self.transfers(self.current_epoch):
            with inference(self.network):
                rich = self.network.backbone(images)
            return self.transfer_loss(rich, labels)
        rich = self.network.backbone(images)
        decoded = self.decoder(rich).to(images.dtype)
        error = functional.mse_loss(decoded, functional.interpolate(images, decoded.shape[2:], mode="area"))
        return self._losses(rich, labels).mean() + self.reconstruction_weight * error

    def on_after_backward(self) -> None:
        if self.current_epoch >= self.first_epochs and not self.transfers(self.current_epoch):
            self.network.head.zero_grad()  # without a gradient, the optimiser leaves it alone

    def transfer_loss(self, rich: Tensor, labels: Tensor) -> Tensor:
        """Hard regular images, tail images and transferred ones, weighted so that every class counts the same."""
        tail = self.is_tail[labels]
        donors = ~tail & self.variation.is_hard(rich, labels)
        targets = torch.multinomial(self.is_tail.float(), len(labels), replacement=True)
        own = self._losses(rich, labels)
        borrowed = self._losses(self.variation.transfer(rich, labels, targets), targets)
        share = self.is_tail.to(own.dtype).mean()
        return (1 - share) * _mean(own, donors) + share * (_mean(own, tail) + _mean(borrowed, donors)) / 2

    def _losses(self, rich: Tensor, labels: Tensor) -> Tensor:
        logits = self.network.head(self.network.filter(rich))
        return per_sample_losses(self.loss, logits, labels) + self.logit_penalty * logits.square().mean(1)


def _mean(values: Tensor, chosen: Tensor) -> Tensor:
    return (values * chosen).sum() / chosen.sum().clamp_min(1)


def _tail_classes(counts: Tensor, tail_size: int | None) -> Tensor:
    smallest, largest = int(counts.min()), int(counts.max())
    if smallest == largest:
        raise UserError(f"FTL helps small classes from large ones, and all have {largest} images. Use experiment=ce.")
    if tail_size is None:
        return counts <= (smallest * largest) ** 0.5
    if not smallest <= check_integer("tail_size", tail_size) < largest:
        raise UserError(f"tail_size must be from {smallest} to {largest - 1}, to leave classes on both sides.")
    return counts <= tail_size
