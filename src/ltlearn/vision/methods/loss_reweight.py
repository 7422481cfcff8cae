"""One batch, one loss: cross-entropy, focal, class-balanced, LDAM, DRW, DRS and Balanced Softmax."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

from ltlearn.errors import check_choice, check_number
from ltlearn.vision.data.samplers import SamplerFactory, ShuffleSampler
from ltlearn.vision.losses.base import per_sample_losses
from ltlearn.vision.losses.softmax import CrossEntropyLoss
from ltlearn.vision.methods.base import ImageMethod
from ltlearn.vision.recipe import Recipe, epoch_at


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
    ) -> None:
        super().__init__(network, recipe)
        self.loss = loss or CrossEntropyLoss()
        self.sampler = sampler or ShuffleSampler
        self.defer = check_number("defer, a fraction of the run,", defer, 0, 1)
        self.reduction = check_choice("reduction", reduction, ("weighted_mean", "batch_mean"))
        weights = None if class_weights is None else torch.as_tensor(class_weights, dtype=torch.float32)
        self.register_buffer("class_weights", weights, persistent=False)

    def rebalances(self, epoch: int) -> bool:
        # However short the run, its last epoch is re-balanced.
        return self.defer < 1 and epoch >= min(epoch_at(self.defer, self.epochs), self.epochs - 1)

    def samplers(self, epoch: int) -> Sequence[SamplerFactory]:
        return [self.sampler if self.rebalances(epoch) else ShuffleSampler]

    def training_step(self, batch: tuple[Tensor, Tensor], batch_idx: int) -> Tensor:
        images, labels = batch
        logits = self(images)
        if self.class_weights is None or not self.rebalances(self.current_epoch):
            return self.loss(logits, labels).mean()
        weights = self.class_weights[labels]
        total = (weights * per_sample_losses(self.loss, logits, labels)).sum()
        return total / (weights.sum() if self.reduction == "weighted_mean" else len(labels))
