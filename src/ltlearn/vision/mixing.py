"""Mixup (Zhang et al. 2018), Manifold Mixup (Verma et al. 2019) and CutMix (Yun et al. 2019), for any loss."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor

from ltlearn.errors import UserError, check_number
from ltlearn.vision.data.samplers import SamplerFactory

# For each label that a row of logits answers to: its share of the loss, and its images' positions in the batch.
Shares = list[tuple[float, Tensor | slice]]


@dataclass(frozen=True)
class Mixup:
    """Blends each image with a partner, in one proportion per batch drawn from Beta(alpha, alpha).

    Each step blends at one of `layers`, drawn evenly: `images`, `features` (the head's input), or the output of
    a part of the network, such as `backbone.blocks.4`. `patch` pastes in a box of the partner, as CutMix does.
    Partners come from the same batch, or else from `sampler`.
    """

    alpha: float = 1.0
    layers: Sequence[str] = ("images",)
    sampler: SamplerFactory | None = None

    def __post_init__(self) -> None:
        check_number("alpha", self.alpha, 0.01)
        if isinstance(self.layers, str) or not isinstance(self.layers, Sequence) or not self.layers:
            raise UserError(f"layers must be a list such as [images,features], not {self.layers!r}.")

    def check(self, network: Any) -> None:
        known = ["images", "patch", *(["features"] if hasattr(network, "features") else [])]
        known += [name for name, _ in network.named_modules() if name]
        if unknown := [layer for layer in self.layers if layer not in known]:
            outer = [name for name in known if name.count(".") <= 2][:12]
            raise UserError(f"The network has no layer {unknown[0]!r} to mix at. It has {', '.join(outer)}, ...")

    def __call__(self, network: Any, images: Tensor) -> tuple[Tensor, Shares]:
        """The logits of the blends. With a `sampler`, the second half of `images` are the partners."""
        alpha = torch.tensor(self.alpha, dtype=torch.float64)  # small alphas underflow in float32
        share = float(torch.distributions.Beta(alpha, alpha).sample())
        own: Tensor | slice
        partners: Tensor | slice
        if self.sampler:
            own, partners = slice(len(images) // 2), slice(len(images) // 2, None)
        else:
            own, partners = slice(None), torch.randperm(len(images)).to(images.device)
        layer = self.layers[int(torch.randint(len(self.layers), ()))]
        if layer == "patch":
            box = _box(images.shape[2:], area=1 - share)
            share = 1 - float(box.float().mean())
            logits = network(torch.where(box.to(images.device), images[partners], images[own]))
        else:
            logits = _forward(network, images, layer, lambda values: torch.lerp(values[partners], values[own], share))
        return logits, [(share, own), (1 - share, partners)]


def _box(size: Sequence[int], area: float) -> Tensor:
    """An (H, W) mask of a box with a random centre. The edges of the image may cut it down."""
    rows, columns = ((torch.arange(side) + 0.5) / side - torch.rand(()) for side in size)
    return (rows.abs() < area**0.5 / 2)[:, None] & (columns.abs() < area**0.5 / 2)


def _forward(network: Any, images: Tensor, layer: str, blend: Callable[[Tensor], Tensor]) -> Tensor:
    if layer == "images":
        return network(blend(images))
    if layer == "features":
        return network.head(blend(network.features(images)))
    calls = []

    def blend_output(module: Any, inputs: Any, output: Tensor) -> Tensor:
        calls.append(module)
        return blend(output)

    with network.get_submodule(layer).register_forward_hook(blend_output):
        logits = network(images)
    if len(calls) != 1:
        raise UserError(f"The layer {layer!r} runs {len(calls)} times in a pass. Mix at a whole block or stage.")
    return logits
