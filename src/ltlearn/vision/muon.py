"""Muon (Jordan et al. 2024): each hidden layer moves along its momentum, with the singular values made equal."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor, nn

from ltlearn.errors import check_integer, check_number
from ltlearn.vision.hardware import fastest_precision
from ltlearn.vision.recipe import Recipe

# The authors' quintic. It lifts small singular values quickly, and leaves all between about 0.7 and 1.2.
_LINEAR, _CUBIC, _QUINTIC = 3.4445, -4.775, 2.0315
_MAX_IMAGE_CHANNELS = 4


def orthogonalized(matrices: Tensor, steps: int) -> Tensor:
    """For each of a stack, the same singular vectors with values near 1, by Newton-Schulz iteration."""
    if matrices.shape[1] > matrices.shape[2]:
        return orthogonalized(matrices.mT, steps).mT
    matrices = matrices / (matrices.norm(dim=(1, 2), keepdim=True) + 1e-7)
    for _ in range(steps):
        gram = matrices @ matrices.mT
        matrices = matrices.baddbmm(gram.baddbmm(gram, gram, beta=_CUBIC, alpha=_QUINTIC), matrices, beta=_LINEAR)
    return matrices


class Muon(torch.optim.SGD):
    """SGD, in which the groups that have `muon` settings first get Muon's direction as their gradient.

    `torch.optim.Muon` takes neither convolutions nor the other parameters, and a module trains with one optimiser.
    """

    def __init__(self, groups: list[dict[str, Any]]) -> None:
        super().__init__(groups, fused=True)
        self._step_supports_amp_scaling = False  # in 16-mixed, the gradients must arrive unscaled

    def step(self, closure: Callable[[], Any] | None = None) -> Any:
        loss = closure() if closure else None
        with torch.no_grad():
            for group in self.param_groups:
                by_shape = defaultdict(list)  # a GPU would spend its time on launching each layer's small products
                for weight in group["params"] if "muon" in group else ():
                    if weight.grad is not None:
                        by_shape[weight.shape].append(weight)
                for weights in by_shape.values():
                    self._redirect(weights, **group["muon"])
        super().step()
        return loss

    def _redirect(self, weights: list[Any], scale: float, momentum: float, steps: int) -> None:
        gradients = [weight.grad for weight in weights]
        velocities = [self.state[weight]["momentum_buffer"] for weight in weights]
        torch._foreach_mul_(velocities, momentum)
        torch._foreach_add_(velocities, gradients)
        torch._foreach_add_(gradients, velocities, alpha=momentum)
        views = [gradient.movedim(1, -1) for gradient in gradients]  # channels last, so that they are contiguous
        ahead = torch.stack(views)
        dtype = torch.bfloat16 if fastest_precision(ahead.device) == "bf16-mixed" else ahead.dtype
        ahead.flatten(2).copy_(orthogonalized(ahead.flatten(2).to(dtype), steps)).mul_(scale)
        torch._foreach_copy_(views, ahead.unbind())


@dataclass(frozen=True)
class MuonRecipe(Recipe):
    """Muon for the hidden layers, and the recipe's SGD for the rest. Both follow one schedule."""

    muon_lr: float = 0.05
    muon_momentum: float = 0.85
    muon_weight_decay: float = 0.2  # decoupled: each step shrinks a weight by this times the rate
    muon_steps: int = 3

    def __post_init__(self) -> None:
        super().__post_init__()
        check_number("lr", self.lr, 1e-12)
        check_number("muon_lr", self.muon_lr)
        check_number("muon_momentum", self.muon_momentum, 0, 1)
        check_number("muon_weight_decay", self.muon_weight_decay)
        check_integer("muon_steps", self.muon_steps, 1)

    def optimizer(self, module: nn.Module, label: Callable[[str], str] = lambda name: "") -> torch.optim.Optimizer:
        plain, hidden = super().optimizer(module, label), set(_hidden_weights(module))
        scale = self.muon_lr / self.lr  # a method gives its groups the rate of SGD
        settings = {"momentum": 0.0, "nesterov": False, "weight_decay": scale * self.muon_weight_decay}
        muon = {"scale": scale, "momentum": self.muon_momentum, "steps": self.muon_steps}
        groups = []
        for group in plain.param_groups:
            groups.append(group | {"params": [each for each in group["params"] if each not in hidden]})
            if weights := [each for each in group["params"] if each in hidden]:
                groups.append(group | settings | {"params": weights, "muon": muon})
        optimizer = Muon(groups)
        optimizer.state.update(plain.state)
        return optimizer


def _hidden_weights(module: nn.Module) -> Iterator[Tensor]:
    """Those of the dense layers that neither read pixels nor give logits."""
    for name, layer in module.named_modules():
        is_dense = isinstance(layer, nn.Linear | nn.Conv2d) and layer.weight.shape[1] > _MAX_IMAGE_CHANNELS
        if is_dense and "head" not in name:
            yield layer.weight  # type: ignore[misc]
