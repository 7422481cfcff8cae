"""The optimiser and its schedule. Every point in time is a fraction of the run, so a recipe fits any length."""

import itertools
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import torch
from torch import nn

from ltlearn.errors import UserError, check_choice, check_flag, check_integer, check_number


def epoch_at(fraction: float, epochs: int) -> int:
    """The 0-based epoch that starts nearest to this fraction of the run."""
    return math.floor(fraction * epochs + 0.5)


@dataclass(frozen=True)
class Recipe:
    """SGD with warm-up and decay. The defaults are the CIFAR recipe of Cao et al. (NeurIPS 2019)."""

    lr: float = 0.1
    momentum: float = 0.9
    nesterov: bool = False
    weight_decay: float = 2e-4
    decay_head_bias: bool = True
    warmup: float = 0.02
    warmup_start: float = 0.2  # as a share of `lr`
    warmup_stairs: int | None = 4  # None rises at every step
    schedule: str = "step"
    milestones: Sequence[float] = (0.8, 0.9)
    gamma: float = 0.01

    def __post_init__(self) -> None:
        for name in ("lr", "weight_decay", "gamma"):
            check_number(name, getattr(self, name))
        for name in ("momentum", "warmup", "warmup_start"):
            check_number(name, getattr(self, name), 0, 1)
        for name in ("nesterov", "decay_head_bias"):
            check_flag(name, getattr(self, name))
        if self.warmup_stairs is not None:
            check_integer("warmup_stairs", self.warmup_stairs, 1)
        check_choice("schedule", self.schedule, ("step", "cosine", "linear"))
        if not isinstance(self.milestones, Sequence):
            raise UserError(f"milestones must be a list such as [0.8,0.9], not {self.milestones!r}.")
        for milestone in self.milestones:
            check_number("each milestone, a fraction of the run,", milestone, 0, 1)

    def optimizer(self, module: nn.Module, label: Callable[[str], str] = lambda name: "") -> torch.optim.Optimizer:
        """Parameters whose names get different labels go into different groups, each with its `label`."""
        groups: dict[tuple[str, bool], list[nn.Parameter]] = {("", True): [], ("", False): []}
        for name, parameter in module.named_parameters():
            if parameter.requires_grad:
                decays = self.decay_head_bias or name.removeprefix("network.") != "head.bias"
                groups.setdefault((label(name), decays), []).append(parameter)
        optimizer = torch.optim.SGD(
            [
                {"params": parameters, "label": text, "weight_decay": self.weight_decay * decays}
                for (text, decays), parameters in groups.items()
            ],
            lr=self.lr,
            momentum=self.momentum,
            nesterov=self.nesterov and self.momentum > 0,
            fused=True,
        )
        # The fused step fails on a parameter that gets its first gradient later than the rest of its group.
        for parameter in itertools.chain(*groups.values()):
            optimizer.state[parameter]["momentum_buffer"] = torch.zeros_like(parameter)
        return optimizer

    def rate(self, elapsed: float, epochs: int) -> float:
        """The learning rate after `elapsed` epochs, the part of the current one included."""
        progress = elapsed / epochs
        if self.schedule == "step":
            decay = self.gamma ** sum(elapsed >= max(1, epoch_at(at, epochs)) for at in self.milestones)
        else:
            decayed = max(0.0, progress - self.warmup) / max(1 - self.warmup, 1e-12)
            decay = 1 - decayed if self.schedule == "linear" else (1 + math.cos(math.pi * decayed)) / 2
        warmed = min(1.0, progress / self.warmup) if self.warmup else 1.0
        if self.warmup_stairs:
            warmed = math.floor(warmed * self.warmup_stairs + 1e-9) / self.warmup_stairs
        return self.lr * decay * (self.warmup_start + (1 - self.warmup_start) * warmed)
