"""A frozen network prepared for bf16 autocast, which would round and reorder its weights anew for each batch."""

import copy
from functools import partial
from typing import Any

import torch
from torch import Tensor, nn

from ltlearn.vision.networks.resnet import ConvUnit

_ONEDNN = torch.ops.mkldnn  # the operators that torch.compile would choose


def for_bf16(network: nn.Module) -> nn.Module:
    """A copy. Its layers keep their types and attributes, since a network may read them."""
    result = copy.deepcopy(network)
    is_cpu = next(result.parameters()).is_cpu
    convolutions = [layer for layer in result.modules() if type(layer) is nn.Conv2d]
    for name, layer in list(result.named_modules()):
        if layer in convolutions[:1]:
            result.set_submodule(name, _InFloat32(layer))
        elif type(layer) is nn.Conv2d:
            layer.bfloat16()
            if is_cpu and layer.padding_mode == "zeros" and not isinstance(layer.padding, str):
                layer.forward = _PackedConvolution(layer)  # type: ignore[method-assign, assignment]
        elif is_cpu and type(layer) is nn.Linear:
            layer.forward = _PackedLinear(layer)  # type: ignore[method-assign, assignment]
    for unit in result.modules():
        is_folded = type(unit) is ConvUnit and type(unit.norm) is nn.Identity
        if is_folded and isinstance(packed := unit.conv.forward, _PackedConvolution):  # type: ignore[union-attr]
            unit.forward = partial(packed, activation="relu")  # type: ignore[method-assign]
    return result


class _InFloat32(nn.Module):
    """For the first layer: it is cheap, and rounding the pixels would make half of the whole error."""

    def __init__(self, layer: nn.Module) -> None:
        super().__init__()
        self.layer = layer

    def forward(self, images: Tensor) -> Tensor:
        with torch.autocast(images.device.type, enabled=False):
            return self.layer(images.float()).bfloat16()


class _PackedConvolution:
    def __init__(self, layer: Any) -> None:
        self.layer, self.geometry = layer, (layer.padding, layer.stride, layer.dilation, layer.groups)
        self.packed: Tensor | None = None

    def __call__(self, features: Tensor, shortcut: Tensor | None = None, activation: str = "none") -> Tensor:
        """`activation(layer(features) + shortcut)` in one pass."""
        if self.packed is None:  # the best order depends on the input's size
            self.packed = _ONEDNN._reorder_convolution_weight(self.layer.weight, *self.geometry, features.shape)
        features = features.to(torch.bfloat16, memory_format=torch.channels_last)
        layer = (self.packed, self.layer.bias, *self.geometry)
        if shortcut is None:
            return _ONEDNN._convolution_pointwise(features, *layer, activation, [], "")
        return _ONEDNN._convolution_pointwise.binary(features, shortcut, *layer, "add", None, activation, [], "")


class _PackedLinear:
    def __init__(self, layer: nn.Linear) -> None:
        self.unrounded, self.packed = layer.forward, _ONEDNN._reorder_linear_weight(layer.weight.bfloat16())
        self.bias = None if layer.bias is None else layer.bias.bfloat16()

    def __call__(self, features: Tensor) -> Tensor:
        if not torch.is_autocast_enabled("cpu"):  # as inside a head
            return self.unrounded(features)
        return _ONEDNN._linear_pointwise(features.bfloat16(), self.packed, self.bias, "none", [], "")
