"""Batch norm folded into the convolution before it, for any network."""

import copy
from collections import Counter
from contextlib import ExitStack
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn.utils import fuse_conv_bn_weights


def folded(network: nn.Module, example: Tensor) -> nn.Module:
    """A frozen copy in evaluation mode. One pass over `example` finds the pairs, and another checks the result:
    where something else also reads a convolution's output, the copy comes back unfolded."""
    result = copy.deepcopy(network).eval().requires_grad_(False)
    expected, pairs = _trace(result, example)
    for conv, name in pairs:
        norm: Any = result.get_submodule(name)
        statistics = (norm.running_mean, norm.running_var, norm.eps, norm.weight, norm.bias)
        conv.weight, conv.bias = fuse_conv_bn_weights(conv.weight, conv.bias, *statistics)
        result.set_submodule(name, getattr(norm, "act", nn.Identity()))  # timm's may hold their activation
    if pairs and not (result(example) - expected).abs().max() <= 1e-4 * expected.abs().max():
        result = copy.deepcopy(network).eval().requires_grad_(False)
    return result.to(memory_format=torch.channels_last)  # type: ignore[call-overload]


def _trace(network: nn.Module, example: Tensor) -> tuple[Tensor, list[tuple[nn.Conv2d, str]]]:
    names = {module: name for name, module in network.named_modules()}
    calls: Counter[nn.Module] = Counter()
    latest: list[Any] = [None, None]
    pairs = []

    def watch(module: nn.Module, inputs: tuple[Tensor, ...], output: Tensor) -> None:
        calls[module] += 1
        if type(module) is nn.Conv2d:
            latest[:] = module, output
        elif inputs[0] is latest[1]:
            pairs.append((latest[0], module))

    with ExitStack() as hooks:
        for module in names:
            if type(module) is nn.Conv2d or (isinstance(module, nn.BatchNorm2d) and module.track_running_stats):
                hooks.enter_context(module.register_forward_hook(watch))
        expected = network(example)
    return expected, [(conv, names[norm]) for conv, norm in pairs if calls[conv] == calls[norm] == 1]
