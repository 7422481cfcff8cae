"""Numba kernels that speed up training and prediction on a CPU. PyTorch's own operators compute the same functions.

Numba refreshes a compiled function only when its own file changes: after editing a file here that
another imports, delete this folder's `__pycache__`.
"""

import sys
from typing import Any

import torch
from torch import Tensor, nn

# Below this a step gains less than compiling the kernels costs a short run.
MIN_ELEMENTS = 2**18


def suits(features: Tensor) -> bool:
    """Whether these activations may go through the kernels, which tracers and torch.func cannot follow."""
    return (
        not torch.compiler.is_compiling()
        and sys.platform == "linux"  # elsewhere Numba and PyTorch would each start their own threads
        and features.is_cpu
        and type(features) is Tensor
        and features.dtype in (torch.bfloat16, torch.float32)
        and features.numel() >= MIN_ELEMENTS
        and features.is_contiguous(memory_format=torch.channels_last)
        and not torch.jit.is_tracing()
        and not torch._C._are_functorch_transforms_active()
    )


def is_plain(conv: nn.Module) -> bool:
    return (
        type(conv) is nn.Conv2d
        and conv.kernel_size == (3, 3)
        and conv.stride == conv.padding == conv.dilation == (1, 1)
        and conv.groups == 1
        and conv.padding_mode == "zeros"
        and conv.weight.dtype == torch.float32
    )


def fits_winograd(conv: Any, max_channels: int) -> bool:
    """Its channels must fill whole vectors."""
    return is_plain(conv) and all(count % 16 == 0 and count <= max_channels for count in conv.weight.shape[:2])


def convolve(conv: nn.Conv2d, features: Tensor) -> Tensor:
    """`conv(features)`."""
    if conv.training and suits(features):
        from ltlearn.vision.kernels import conv3x3

        if conv3x3.supports(conv, features):
            return conv3x3.Conv3x3.apply(features, conv.weight)
    return conv(features)


def normalize_add_relu(norm: nn.Module, features: Tensor, shortcut: Tensor | None = None) -> Tensor:
    """`relu(norm(features) + shortcut)`."""
    if norm.training and suits(features):
        from ltlearn.vision.kernels import batch_norm

        if batch_norm.supports(norm):
            return batch_norm.NormAddRelu.apply(features, shortcut, norm.weight, norm.bias, norm)
    normalized = norm(features)
    return torch.relu_(normalized if shortcut is None else normalized.add_(shortcut))


def add_residual(first: Any, second: Any, features: Tensor) -> Tensor:
    """`second(first(features), features)` for two units, each a `conv` and a `norm` with ReLU."""
    if first.training and suits(features):
        from ltlearn.vision.kernels import batch_norm, conv3x3
        from ltlearn.vision.kernels.residual import Residual

        convs, norms = (first.conv, second.conv), (first.norm, second.norm)
        if all(conv3x3.supports(conv, features) for conv in convs) and all(map(batch_norm.supports, norms)):
            weights = [
                each for conv, norm in zip(convs, norms, strict=True) for each in (conv.weight, norm.weight, norm.bias)
            ]
            return Residual.apply(features, norms, *weights)
    return second(first(features), features)
