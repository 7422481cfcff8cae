"""Batch norm, shortcut and ReLU in two passes over memory each way, in bf16 or float32.

The loops run along whole image rows (width x channels), with per-channel values repeated to that
length, so that they vectorise even at 16 channels.
"""

from typing import Any

import numpy as np
import torch
from numba import prange
from torch import Tensor, nn
from torch.autograd.function import once_differentiable

from ltlearn.vision.kernels.arrays import SHARES_THREADS, as_rows, narrow, parallel, serial, thread_count, widen

Array = np.ndarray


def supports(norm: nn.Module) -> bool:
    return (
        SHARES_THREADS
        and type(norm) is nn.BatchNorm2d
        and norm.affine
        and norm.track_running_stats
        and norm.momentum is not None
        and norm.weight.dtype == torch.float32
    )


class NormAddRelu(torch.autograd.Function):
    """`relu(norm(x) + shortcut)` in training mode. Updates the running statistics of `norm`."""

    @staticmethod
    def forward(ctx: Any, x: Tensor, shortcut: Tensor | None, weight: Tensor, bias: Tensor, norm: Any) -> Tensor:
        rows, out = as_rows(x), torch.empty_like(x)
        added = rows[:0] if shortcut is None else as_rows(_like(shortcut, x))
        ctx.statistics = np.empty((2, len(weight)))
        _forward(
            rows,
            added,
            weight.numpy(),
            bias.numpy(),
            norm.running_mean.numpy(),
            norm.running_var.numpy(),
            float(norm.momentum),
            float(norm.eps),
            ctx.statistics,
            as_rows(out),
            *_scratch(rows),
        )
        norm.num_batches_tracked.add_(1)
        ctx.save_for_backward(x, out, weight)
        return out

    @staticmethod
    @once_differentiable
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor | None, ...]:
        x, out, weight = ctx.saved_tensors
        rows, grad_sum, grad_x = as_rows(x), torch.empty_like(x), torch.empty_like(x)
        grad_weight, grad_bias = torch.empty_like(weight), torch.empty_like(weight)
        _backward(
            as_rows(_like(grad, x)),
            as_rows(out),
            rows,
            weight.numpy(),
            ctx.statistics,
            as_rows(grad_sum),
            as_rows(grad_x),
            grad_weight.numpy(),
            grad_bias.numpy(),
            *_scratch(rows),
        )
        return grad_x, grad_sum if ctx.needs_input_grad[1] else None, grad_weight, grad_bias, None


def _like(tensor: Tensor, x: Tensor) -> Tensor:
    return tensor.to(x.dtype).contiguous(memory_format=torch.channels_last)


def _scratch(rows: Array) -> tuple[Array, Array]:
    """Two running sums per thread, and three coefficients, for each place in a row."""
    length = rows.shape[2]
    return np.zeros((thread_count(), 2, length), np.float32), np.empty((3, length), np.float32)


@parallel
def _forward(
    x: Array,
    shortcut: Array,
    weight: Array,
    bias: Array,
    running_mean: Array,
    running_var: Array,
    momentum: float,
    eps: float,
    statistics: Array,
    out: Array,
    sums: Array,
    terms: Array,
) -> None:
    images, channels, parts = len(x), len(weight), len(sums)
    count = x.size // channels
    # Summing around a typical value keeps the variance exact when the mean is far from zero.
    for c in range(channels):
        _repeat(terms, 0, c, channels, widen(x[0, 0, c]))
    for part in prange(parts):
        _sum_moments(x, terms, sums, part, part * images // parts, (part + 1) * images // parts)
    for c in range(channels):
        offset = _total(sums, 0, c, channels) / count
        variance = abs(_total(sums, 1, c, channels) / count - offset * offset)
        mean, inverse_std = terms[0, c] + offset, 1 / np.sqrt(variance + eps)
        statistics[0, c], statistics[1, c] = mean, inverse_std
        running_mean[c] += momentum * (mean - running_mean[c])
        running_var[c] += momentum * (variance * count / (count - 1) - running_var[c])
        _repeat(terms, 0, c, channels, weight[c] * inverse_std)
        _repeat(terms, 1, c, channels, bias[c] - mean * weight[c] * inverse_std)
    for image in prange(images):
        _scale_add_relu(x, shortcut, terms, out, np.int64(image))


@parallel
def _backward(
    grad: Array,
    out: Array,
    x: Array,
    weight: Array,
    statistics: Array,
    grad_sum: Array,
    grad_x: Array,
    grad_weight: Array,
    grad_bias: Array,
    sums: Array,
    terms: Array,
) -> None:
    images, channels, parts = len(x), len(weight), len(sums)
    count = x.size // channels
    for c in range(channels):
        _repeat(terms, 0, c, channels, statistics[0, c])
    for part in prange(parts):
        first, last = part * images // parts, (part + 1) * images // parts
        _mask_and_sum(grad, out, x, terms, grad_sum, sums, part, first, last)
    for c in range(channels):
        mean, inverse_std = statistics[0, c], statistics[1, c]
        grad_bias[c] = _total(sums, 0, c, channels)
        grad_weight[c] = _total(sums, 1, c, channels) * inverse_std
        scale = weight[c] * inverse_std
        slope = -scale * inverse_std * grad_weight[c] / count
        _repeat(terms, 0, c, channels, scale)
        _repeat(terms, 1, c, channels, slope)
        _repeat(terms, 2, c, channels, -scale * grad_bias[c] / count - slope * mean)
    for image in prange(images):
        _combine(grad_sum, x, terms, grad_x, np.int64(image))


@serial
def _repeat(terms: Array, term: int, channel: int, channels: int, value: float) -> None:
    for i in range(channel, terms.shape[1], channels):
        terms[term, i] = value


@serial
def _total(sums: Array, which: int, channel: int, channels: int) -> float:
    total = 0.0
    for part in range(len(sums)):
        for i in range(channel, sums.shape[2], channels):
            total += sums[part, which, i]
    return total


@serial
def _sum_moments(x: Array, terms: Array, sums: Array, part: int, first: int, last: int) -> None:
    for n in range(first, last):
        for h in range(x.shape[1]):
            for i in range(x.shape[2]):
                centred = widen(x[n, h, i]) - terms[0, i]
                sums[part, 0, i] += centred
                sums[part, 1, i] += centred * centred


@serial
def _scale_add_relu(x: Array, shortcut: Array, terms: Array, out: Array, n: int) -> None:
    for h in range(x.shape[1]):
        for i in range(x.shape[2]):
            value = widen(x[n, h, i]) * terms[0, i] + terms[1, i]
            if len(shortcut):
                value += widen(shortcut[n, h, i])
            out[n, h, i] = narrow(np.float32(0) if value < 0 else value, out)  # NaN stays NaN


@serial
def _mask_and_sum(
    grad: Array, out: Array, x: Array, terms: Array, masked: Array, sums: Array, part: int, first: int, last: int
) -> None:
    for n in range(first, last):
        for h in range(x.shape[1]):
            for i in range(x.shape[2]):
                incoming = widen(grad[n, h, i])
                passed = incoming if widen(out[n, h, i]) > 0 else np.float32(0)
                sums[part, 0, i] += passed
                sums[part, 1, i] += passed * (widen(x[n, h, i]) - terms[0, i])
                masked[n, h, i] = narrow(passed, masked)


@serial
def _combine(grad: Array, x: Array, terms: Array, out: Array, n: int) -> None:
    for h in range(x.shape[1]):
        for i in range(x.shape[2]):
            value = widen(grad[n, h, i]) * terms[0, i] + widen(x[n, h, i]) * terms[1, i] + terms[2, i]
            out[n, h, i] = narrow(value, out)
