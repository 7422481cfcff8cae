"""Batch norm, shortcut and ReLU in two passes over memory each way, in bf16 or float32.

The loops run along whole image rows (width x channels), with per-channel values repeated to that
length, so that they vectorise even at 16 channels. Each thread keeps two sums for each place in a row.
"""

from typing import Any

import numpy as np
import torch
from numba import prange
from torch import Tensor, nn
from torch.autograd.function import once_differentiable

from ltlearn.vision.kernels.arrays import (
    SHARES_THREADS,
    Array,
    as_rows,
    floats,
    laid_out_like,
    narrow,
    parallel,
    serial,
    share,
    thread_count,
    widen,
)

SCALE, SHIFT, MEAN, INVERSE_STD = range(4)  # the rows of `terms`


def supports(norm: nn.Module) -> bool:
    return (
        SHARES_THREADS
        and type(norm) is nn.BatchNorm2d
        and norm.training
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
        # Summing around a typical value keeps the variance exact when the mean is far from zero.
        centre = np.tile(x[0, :, 0, 0].float().numpy(), x.shape[3])
        ctx.terms = normalization(_moments(rows, centre, thread_count()), centre, rows.size, weight, bias, norm)
        activate_batch(
            rows, rows[:0] if shortcut is None else as_rows(laid_out_like(shortcut, x)), ctx.terms, as_rows(out)
        )
        ctx.save_for_backward(x, out, weight)
        return out

    @staticmethod
    @once_differentiable
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor | None, ...]:
        x, out, weight = ctx.saved_tensors
        rows, grad_sum, grad_x = as_rows(x), torch.empty_like(x), torch.empty_like(x)
        passed = as_rows(grad_sum)
        sums = mask_batch(as_rows(laid_out_like(grad, x)), as_rows(out), rows, ctx.terms, passed, thread_count())
        slopes, grad_weight, grad_bias = gradients(sums, ctx.terms, rows.size, len(weight))
        _combine_batch(passed, rows, slopes, as_rows(grad_x))
        return grad_x, grad_sum if ctx.needs_input_grad[1] else None, grad_weight, grad_bias, None


def normalization(sums: Array, centre: Array, size: int, weight: Tensor, bias: Tensor, norm: Any) -> Array:
    """The `terms` for `size` values whose moments about `centre` are in `sums`. Updates the running statistics."""
    norm.num_batches_tracked.add_(1)
    running = norm.running_mean.numpy(), norm.running_var.numpy()
    return _terms(sums, centre, size, weight.numpy(), bias.numpy(), *running, float(norm.momentum), float(norm.eps))


def gradients(sums: Array, terms: Array, size: int, channels: int) -> tuple[Array, Tensor, Tensor]:
    """From the sums of `mask`: the slopes that `combine` takes, and the weight's and the bias's gradient."""
    slopes, grad_weight, grad_bias = _gradients(sums, terms, size, channels)
    return slopes, torch.from_numpy(grad_weight), torch.from_numpy(grad_bias)


@serial
def _terms(
    sums: Array,
    centre: Array,
    size: int,
    weight: Array,
    bias: Array,
    running_mean: Array,
    running_var: Array,
    momentum: float,
    eps: float,
) -> Array:
    channels = len(weight)
    count, totals, terms = size // channels, _totals(sums, channels), floats(4, len(centre))
    for c in range(channels):
        offset = totals[0, c] / count
        variance = abs(totals[1, c] / count - offset * offset)
        mean, inverse_std = centre[c] + offset, 1 / np.sqrt(variance + eps)
        running_mean[c] += momentum * (mean - running_mean[c])
        running_var[c] += momentum * (variance * count / (count - 1) - running_var[c])
        terms[SCALE, c], terms[SHIFT, c] = weight[c] * inverse_std, bias[c] - mean * weight[c] * inverse_std
        terms[MEAN, c], terms[INVERSE_STD, c] = mean, inverse_std
    return _repeated(terms, channels)


@serial
def _gradients(sums: Array, terms: Array, size: int, channels: int) -> tuple[Array, Array, Array]:
    count, totals, slopes = size // channels, _totals(sums, channels), floats(3, terms.shape[1])
    grad_weight, grad_bias = np.empty(channels, np.float32), np.empty(channels, np.float32)
    for c in range(channels):
        scale, inverse_std = terms[SCALE, c], terms[INVERSE_STD, c]
        grad_weight[c], grad_bias[c] = totals[1, c] * inverse_std, totals[0, c]
        slope = -scale * inverse_std * grad_weight[c] / count
        slopes[0, c], slopes[1, c], slopes[2, c] = scale, slope, -scale * totals[0, c] / count - slope * terms[MEAN, c]
    return _repeated(slopes, channels), grad_weight, grad_bias


@serial
def _totals(sums: Array, channels: int) -> Array:
    totals = np.zeros((2, channels))
    for row in range(len(sums)):
        for start in range(0, sums.shape[1], channels):
            for c in range(channels):
                totals[row % 2, c] += sums[row, start + c]
    return totals


@serial
def _repeated(rows: Array, channels: int) -> Array:
    for row in range(len(rows)):
        for start in range(channels, rows.shape[1], channels):
            for c in range(channels):
                rows[row, start + c] = rows[row, c]
    return rows


@parallel
def _moments(x: Array, centre: Array, parts: int) -> Array:
    sums = floats(2 * parts, x.shape[2])
    for part in prange(parts):
        for n in range(*share(part, parts, len(x))):
            add_moments(x[n], centre, sums[2 * part], sums[2 * part + 1])
    return sums


@parallel
def activate_batch(x: Array, shortcut: Array, terms: Array, out: Array) -> None:
    for n in prange(len(x)):
        if len(shortcut):
            activate(x[n], shortcut[n], terms, out[n])
        else:
            activate(x[n], None, terms, out[n])


@parallel
def mask_batch(grad: Array, out: Array, x: Array, terms: Array, passed: Array, parts: int) -> Array:
    sums = floats(2 * parts, x.shape[2])
    for part in prange(parts):
        for n in range(*share(part, parts, len(x))):
            mask(grad[n], out[n], x[n], terms, passed[n], sums[2 * part], sums[2 * part + 1])
    return sums


@parallel
def _combine_batch(passed: Array, x: Array, slopes: Array, out: Array) -> None:
    for n in prange(len(x)):
        combine(passed[n], x[n], slopes, out[n])


@serial
def add_moments(x: Array, centre: Array, first: Array, second: Array) -> None:
    for h in range(x.shape[0]):
        for i in range(x.shape[1]):
            centred = widen(x[h, i]) - centre[i]
            first[i] += centred
            second[i] += centred * centred


@serial
def activate(x: Array, shortcut: Array | None, terms: Array, out: Array) -> None:
    """One image's normalisation, shortcut and ReLU."""
    for h in range(x.shape[0]):
        for i in range(x.shape[1]):
            value = widen(x[h, i]) * terms[SCALE, i] + terms[SHIFT, i]
            if shortcut is not None:
                value += widen(shortcut[h, i])
            out[h, i] = narrow(np.float32(0) if value < 0 else value, out)  # NaN stays NaN


@serial
def mask(grad: Array, out: Array, x: Array, terms: Array, passed: Array, total: Array, moment: Array) -> None:
    """The part of one image's gradient that passes the ReLU, and its sums."""
    for h in range(x.shape[0]):
        for i in range(x.shape[1]):
            incoming = widen(grad[h, i])
            value = incoming if widen(out[h, i]) > 0 else np.float32(0)
            total[i] += value
            moment[i] += value * (widen(x[h, i]) - terms[MEAN, i])
            passed[h, i] = narrow(value, passed)


@serial
def combine(passed: Array, x: Array, slopes: Array, out: Array) -> None:
    """One image's gradient before the normalisation."""
    for h in range(x.shape[0]):
        for i in range(x.shape[1]):
            out[h, i] = narrow(widen(passed[h, i]) * slopes[0, i] + (widen(x[h, i]) * slopes[1, i] + slopes[2, i]), out)


@serial
def sum_slopes(length: int) -> Array:
    """With these, `combine` adds."""
    slopes = floats(3, length)
    for i in range(length):
        slopes[0, i] = slopes[1, i] = 1
    return slopes
