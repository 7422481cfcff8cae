"""Zhou et al., "BBN: Bilateral-Branch Network with Cumulative Learning" (CVPR 2020)."""

import math
from collections.abc import Callable, Sequence

import torch
from torch import Tensor, nn

from ltlearn.errors import UserError, check_choice, check_number
from ltlearn.vision.data.samplers import ReversedSampler, SamplerFactory, ShuffleSampler
from ltlearn.vision.losses.softmax import CrossEntropyLoss
from ltlearn.vision.methods.base import ImageMethod
from ltlearn.vision.networks.classifier import BilateralClassifier
from ltlearn.vision.recipe import Recipe

# Alpha, the conventional branch's share, from the finished fraction of the epochs.
ADAPTORS: dict[str, Callable[[float], float]] = {
    "parabolic_decay": lambda t: 1 - t**2,
    "cosine_decay": lambda t: math.cos(math.pi * t / 2),
    "linear_decay": lambda t: 1 - t,
    "equal": lambda t: 0.5,
    "beta": lambda t: float(torch.distributions.Beta(0.2, 0.2).sample()),
    "parabolic_increment": lambda t: t**2,
    "separated": lambda t: float(t < 0.6),
}
CIFAR_RECIPE = Recipe(nesterov=True, warmup=0.025, warmup_start=1 / 3, warmup_stairs=5, milestones=(0.6, 0.8))


class BBNModule(ImageMethod):
    """Each step takes a shuffled batch and one from `sampler`, and moves its attention from the first to the second."""

    network: BilateralClassifier

    def __init__(
        self,
        network: BilateralClassifier,
        loss: nn.Module | None = None,
        recipe: Recipe | None = None,
        sampler: SamplerFactory = ReversedSampler,
        adaptor: str = "parabolic_decay",
        horizon: float = 1.0,
    ) -> None:
        """The adaptor's time runs out after `horizon` times the run: the authors use 10/9 for 90 and 180 epochs."""
        if not hasattr(network, "blend"):
            raise UserError("BBN needs a network with two branches: a BilateralClassifier (network=bilateral).")
        super().__init__(network, recipe or CIFAR_RECIPE)
        self.loss = loss or CrossEntropyLoss()
        self.sampler = sampler
        self.adaptor = check_choice("adaptor", adaptor, ADAPTORS)
        self.horizon = check_number("horizon", horizon, 1)

    def samplers(self, epoch: int) -> Sequence[SamplerFactory]:
        return [ShuffleSampler, self.sampler]

    def step_constants(self) -> float:
        """Alpha. The authors' code counts epochs from 0, the paper from 1."""
        return ADAPTORS[self.adaptor](self.current_epoch / (self.horizon * self.epochs))

    @property
    def is_replayable(self) -> bool:
        return self.adaptor != "beta"

    def training_step(self, batch: Sequence[tuple[Tensor, Tensor]], batch_idx: int) -> Tensor:
        (images, labels), (rare_images, rare_labels) = self.several(batch, 2)
        alpha = self.step_constants()
        logits = self.network.blend(images, rare_images, alpha)
        return alpha * self.loss(logits, labels).mean() + (1 - alpha) * self.loss(logits, rare_labels).mean()
