"""Copies of a frozen network whose weights are rounded, reordered or transformed once, and not for each batch.

Their layers keep their types and attributes, since a network may read them.
"""

import copy
import sys
from functools import partial
from typing import Any

import torch
from torch import Tensor, nn

from ltlearn.vision.kernels import fits_winograd
from ltlearn.vision.networks.resnet import ConvUnit

_ONEDNN = torch.ops.mkldnn  # the operators that torch.compile would choose
_MAX_TRANSFORMED_CHANNELS = 512  # transformed filters take four times the memory


def for_bf16(network: nn.Module) -> nn.Module:
    """For use under autocast."""
    result = copy.deepcopy(network)
    is_cpu = next(result.parameters()).is_cpu
    convolutions = [layer for layer in result.modules() if type(layer) is nn.Conv2d]
    for name, layer in list(result.named_modules()):
        if layer in convolutions[:1]:
            result.set_submodule(name, _InFloat32(layer))
        elif type(layer) is nn.Conv2d:
            layer.bfloat16()
            if is_cpu and _can_pack(layer):
                layer.forward = _PackedConvolution(layer)  # type: ignore[method-assign, assignment]
        elif is_cpu and type(layer) is nn.Linear:
            layer.forward = _PackedLinear(layer)  # type: ignore[method-assign, assignment]
    return _with_fused_units(result)


def for_float32(network: nn.Module) -> nn.Module:
    """For a CPU whose cores each predict batches of their own."""
    result = copy.deepcopy(network)
    for layer in result.modules():
        if _can_transform(layer):
            from ltlearn.vision.kernels.winograd import FrozenConvolution

            layer.forward = FrozenConvolution(layer)  # type: ignore[arg-type]
        elif type(layer) is nn.Conv2d and _can_pack(layer):
            layer.forward = _PackedConvolution(layer)  # type: ignore[method-assign, assignment]
    return _with_fused_units(result)


def has_quick_float32(network: nn.Module) -> bool:
    """Winograd's kernel saves three quarters of a layer's multiplications, and bf16 without AMX half of their time."""
    layers = filter(_can_transform, network.modules())
    transformed = sum(weight.numel() for layer in layers for weight in layer.parameters())
    is_most = transformed > sum(weight.numel() for weight in network.parameters()) / 2
    return is_most and not torch.cpu.get_capabilities().get("amx_bf16")


def _can_transform(layer: nn.Module) -> bool:
    return sys.platform == "linux" and fits_winograd(layer, _MAX_TRANSFORMED_CHANNELS)


def _can_pack(layer: nn.Conv2d) -> bool:
    return torch.backends.mkldnn.is_available() and layer.padding_mode == "zeros" and not isinstance(layer.padding, str)


def _with_fused_units(network: nn.Module) -> nn.Module:
    for unit in network.modules():
        if type(unit) is ConvUnit and type(unit.norm) is nn.Identity and "forward" in vars(unit.conv):
            unit.forward = partial(unit.conv.forward, activation="relu")  # type: ignore[method-assign, call-arg]
    return network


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
        features = features.to(self.layer.weight.dtype, memory_format=torch.channels_last)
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
