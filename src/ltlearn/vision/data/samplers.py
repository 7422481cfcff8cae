"""The order of training images. These are ordinary PyTorch samplers: call `set_epoch` before each epoch."""

from collections.abc import Callable, Iterator, Sequence

import numpy as np
import torch
from torch import Tensor
from torch.utils.data import Sampler

from ltlearn.errors import check_integer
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


class ClassAwareSampler(EpochSampler):
    """Visits the classes in reshuffled rounds, and takes the next `per_visit` images of each class's own
    reshuffled cycle (Shen et al., ECCV 2016, as OLTR and Kang et al. use it)."""

    def __init__(self, labels: Tensor | np.ndarray | Sequence[int], seed: int = 0, per_visit: int = 4) -> None:
        super().__init__(labels, seed)
        self.per_visit = check_integer("per_visit", per_visit, 1)

    def draw(self, random: torch.Generator) -> Tensor:
        classes = self.labels.argsort(stable=True).split(self.labels.unique(return_counts=True)[1].tolist())
        rounds = -(-len(self) // (len(classes) * self.per_visit))
        wanted = rounds * self.per_visit
        cycles = [members[_shuffles(-(-wanted // len(members)), len(members), random)] for members in classes]
        visits = torch.stack([cycle.flatten()[:wanted].view(rounds, -1) for cycle in cycles])
        return visits[_shuffles(rounds, len(classes), random), torch.arange(rounds)[:, None]].flatten()[: len(self)]


def _shuffles(count: int, size: int, random: torch.Generator) -> Tensor:
    return torch.rand(count, size, generator=random).argsort(1)
