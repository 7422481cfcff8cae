"""One batch, one loss: cross-entropy, focal, class-balanced, LDAM, DRW, DRS, Balanced Softmax and mixing."""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor, nn

from ltlearn.errors import check_choice, check_number
from ltlearn.vision.data.samplers import SamplerFactory, ShuffleSampler
from ltlearn.vision.losses.base import per_sample_losses
from ltlearn.vision.losses.softmax import CrossEntropyLoss
from ltlearn.vision.methods.base import ImageMethod
from ltlearn.vision.mixing import Mixup, Shares
from ltlearn.vision.ranks import mean_over_ranks
from ltlearn.vision.recipe import Recipe, epoch_at

_UNMIXED: Shares = [(1.0, slice(None))]


class LossReweightModule(ImageMethod):
    """`class_weights` and `sampler` switch on after the fraction `defer` of the run (Cao et al. 2019).

    `reduction` divides the weighted sum by the batch's weights (`weighted_mean`, as Cao et al. do) or by
    its size (`batch_mean`, as Cui et al. do, which is several times smaller on long-tailed data).
    """

    class_weights: Tensor | None

    def __init__(
        self,
        network: nn.Module,
        loss: nn.Module | None = None,
        recipe: Recipe | None = None,
        class_weights: Tensor | Sequence[float] | None = None,
        sampler: SamplerFactory | None = None,
        defer: float = 0.0,
        reduction: str = "weighted_mean",
        mixing: Mixup | None = None,
    ) -> None:
        super().__init__(network, recipe)
        self.loss = loss or CrossEntropyLoss()
        self.sampler = sampler or ShuffleSampler
        self.defer = check_number("defer, a fraction of the run,", defer, 0, 1)
        self.reduction = check_choice("reduction", reduction, ("weighted_mean", "batch_mean"))
        self.mixing = mixing
        if mixing:
            mixing.check(network)
        weights = None if class_weights is None else torch.as_tensor(class_weights, dtype=torch.float32)
        self.register_buffer("class_weights", weights, persistent=False)

    def rebalances(self, epoch: int) -> bool:
        # However short the run, its last epoch is re-balanced.
        return self.defer < 1 and epoch >= min(epoch_at(self.defer, self.epochs), self.epochs - 1)

    def samplers(self, epoch: int) -> Sequence[SamplerFactory]:
        partners = [self.mixing.sampler] if self.mixing and self.mixing.sampler else []
        return [self.sampler if self.rebalances(epoch) else ShuffleSampler, *partners]

    def step_constants(self) -> bool:
        return self.rebalances(self.current_epoch)

    @property
    def is_replayable(self) -> bool:
        return not self.mixing

    def training_step(self, batch: Any, batch_idx: int) -> Tensor:
        return self.weighted_loss(*self.joined(batch))

    def joined(self, batch: Any) -> Sequence[Tensor]:
        """The step's images, labels and so on. Partners from the mixing's own sampler come as a second half."""
        if not (self.mixing and self.mixing.sampler):
            return batch
        return [torch.cat(field) for field in zip(*self.several(batch, 2), strict=True)]

    def mixed(self, images: Tensor) -> tuple[Tensor, Shares]:
        return self.mixing(self.network, images) if self.mixing else (self(images), _UNMIXED)

    def weighted_loss(self, images: Tensor, labels: Tensor, image_weights: Tensor | None = None) -> Tensor:
        return self.loss_of(*self.mixed(images), labels, image_weights)

    def loss_of(self, logits: Tensor, shares: Shares, labels: Tensor, image_weights: Tensor | None) -> Tensor:
        """`image_weights` multiply the class weights. A blend's two labels each keep their own weight."""
        weights = image_weights
        if self.class_weights is not None and self.rebalances(self.current_epoch):
            weights = self.class_weights[labels] * (1 if weights is None else weights)
        if weights is None:
            return torch.stack([share * self.loss(logits, labels[rows]).mean() for share, rows in shares]).sum()
        weighted = torch.stack([share * weights[rows] for share, rows in shares])
        losses = torch.stack([per_sample_losses(self.loss, logits, labels[rows]) for _, rows in shares])
        # The floor is for a batch whose images all weigh nothing.
        divisor = mean_over_ranks(weighted.sum()).clamp_min(1e-12) if self.reduction == "weighted_mean" else len(logits)
        return (weighted * losses).sum() / divisor
