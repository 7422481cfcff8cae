"""The order of training images. These are ordinary PyTorch samplers: call `set_epoch` before each epoch."""

from collections.abc import Callable, Iterator, Sequence

import numpy as np
import torch
from torch import Tensor
from torch.utils.data import Sampler

from ltlearn.vision.seeding import generator


class EpochSampler(Sampler[int]):
    """As many indices as there are labels, as a function of the seed and the epoch."""

    def __init__(self, labels: Tensor | np.ndarray | Sequence[int], seed: int = 0) -> None:
        self.labels = torch.as_tensor(labels).long().cpu()
        self.seed = seed
        self.epoch = 0

    def draw(self, random: torch.Generator) -> Tensor:
        raise NotImplementedError

    def set_epoch(self, epoch: int) -> None:
        self.epoch = epoch

    def indices(self) -> Tensor:
        return self.draw(generator(self.seed, "sampler", self.epoch))

    def __iter__(self) -> Iterator[int]:
        return iter(self.indices().tolist())

    def __len__(self) -> int:
        return len(self.labels)


SamplerFactory = Callable[[Tensor, int], EpochSampler]


class ShuffleSampler(EpochSampler):
    """Every image once."""

    def draw(self, random: torch.Generator) -> Tensor:
        return torch.randperm(len(self), generator=random)


class ClassBalancedSampler(EpochSampler):
    """A uniform class, then a uniform image of it, with replacement."""

    count_power = 0.0  # a class's probability is proportional to its size to this power

    def draw(self, random: torch.Generator) -> Tensor:
        class_sizes = torch.bincount(self.labels)[self.labels].double()
        return torch.multinomial(class_sizes ** (self.count_power - 1), len(self), replacement=True, generator=random)


class ReversedSampler(ClassBalancedSampler):
    """BBN's: a class in inverse proportion to its size, then a uniform image of it."""

    count_power = -1.0
