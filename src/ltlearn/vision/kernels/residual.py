"""A whole basic block in three passes each way.

Only the batch's statistics force a new pass, so all else is done to an image while it is in cache, and the
activation between the two convolutions is computed again instead of stored.
"""

from typing import Any

import numpy as np
import torch
from numba import prange
from torch import Tensor
from torch.autograd.function import once_differentiable

from ltlearn.vision.kernels.arrays import (
    Array,
    aligned_zeros,
    as_rows,
    floats,
    laid_out_like,
    parallel,
    serial,
    share,
    thread_count,
)
from ltlearn.vision.kernels.batch_norm import (
    activate,
    activate_batch,
    add_moments,
    combine,
    gradients,
    mask,
    mask_batch,
    normalization,
)
from ltlearn.vision.kernels.convolution import (
    TAPS,
    after,
    convolution_space,
    convolve_image,
    correlate_pair,
    correlation_space,
    filter_gradient,
    pack,
)

_NO_TERMS = np.empty((0, 0), np.float32)


class Residual(torch.autograd.Function):
    """`relu(norm2(conv2(relu(norm1(conv1(x))))) + x)`. `weights` are each unit's filters, scale and bias."""

    @staticmethod
    def forward(ctx: Any, x: Tensor, norms: Any, *weights: Tensor) -> Tensor:
        first, second, out = (torch.empty_like(x) for _ in range(3))
        rows, channels, parts = as_rows(x), x.shape[1], thread_count()
        source, ctx.terms = rows, [_NO_TERMS]
        centre = np.zeros(rows.shape[2], np.float32)  # bf16 has too few digits to need another
        for norm, (filters, scale, bias), target in zip(
            norms, (weights[:3], weights[3:]), map(as_rows, (first, second)), strict=True
        ):
            sums = _forward(source, ctx.terms[-1], pack(filters, adjoint=False), centre, target, channels, parts)
            ctx.terms.append(normalization(sums, centre, rows.size, scale, bias, norm))
            source = target
        activate_batch(source, rows, ctx.terms[2], as_rows(out))
        ctx.save_for_backward(x, first, second, out, weights[0], weights[3])
        return out

    @staticmethod
    @once_differentiable
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor | None, ...]:
        *tensors, first_filters, second_filters = ctx.saved_tensors
        x, first, second, out = map(as_rows, tensors)
        grad_x, channels, parts = torch.empty_like(tensors[0]), len(first_filters), thread_count()
        outer, inner = as_rows(torch.empty_like(grad_x)), as_rows(grad_x)

        sums = mask_batch(as_rows(laid_out_like(grad, grad_x)), out, second, ctx.terms[2], outer, parts)
        slopes, *second_norm = gradients(sums, ctx.terms[2], x.size, channels)
        packed = pack(second_filters, adjoint=True)
        second_sums, sums = _backward(outer, second, slopes, packed, first, ctx.terms[1], outer, inner, channels, parts)
        slopes, *first_norm = gradients(sums, ctx.terms[1], x.size, channels)
        packed = pack(first_filters, adjoint=True)
        first_sums, _ = _backward(inner, first, slopes, packed, x, _NO_TERMS, outer, inner, channels, parts)
        return grad_x, None, filter_gradient(first_sums), *first_norm, filter_gradient(second_sums), *second_norm


@parallel
def _forward(x: Array, terms: Array, packed: Array, centre: Array, out: Array, channels: int, parts: int) -> Array:
    """Convolve `x`, activated first if there are `terms`, and sum the result's moments."""
    sums = floats(2 * parts, x.shape[2])
    for part in prange(parts):
        padded, offsets = convolution_space(x[0], channels)
        active = _images(1, x)[0]
        for n in range(*share(part, parts, len(x))):
            if len(terms):
                activate(x[n], None, terms, active)
            convolve_image(
                active if len(terms) else x[n], packed, out[n], channels, padded, offsets, (after(x, n), after(out, n))
            )
            add_moments(out[n], centre, sums[2 * part], sums[2 * part + 1])
    return sums


@parallel
def _backward(
    passed: Array,
    convolved: Array,
    slopes: Array,
    packed: Array,
    x: Array,
    terms: Array,
    shortcut: Array,
    out: Array,
    channels: int,
    parts: int,
) -> tuple[Array, Array]:
    """Take `passed` back through one norm and convolution; then through the ReLU of `terms`, or add `shortcut`."""
    filter_sums, sums = floats(parts, TAPS * channels**2), floats(2 * parts, x.shape[2])
    for part in prange(parts):
        plain_sum = _sum_slopes(x.shape[2])
        padded, offsets = convolution_space(x[0], channels)
        inputs, grads, pixels = correlation_space(x[0], channels)
        grad, active, below = _images(2, x), _images(2, x), _images(1, x)[0]
        first, last = share(part, parts, len(x))
        for start in range(first, last, 2):
            count = min(2, last - start)
            for i in range(count):
                n = start + i
                combine(passed[n], convolved[n], slopes, grad[i])
                upcoming = after(passed, n), after(convolved, n), after(x, n), after(out if len(terms) else shortcut, n)
                convolve_image(grad[i], packed, below, channels, padded, offsets, upcoming)
                if len(terms):
                    activate(x[n], None, terms, active[i])
                    mask(below, active[i], x[n], terms, out[n], sums[2 * part], sums[2 * part + 1])
                else:
                    combine(below, shortcut[n], plain_sum, out[n])
            pair = active[:count] if len(terms) else x[start : start + count]
            correlate_pair(pair, grad[:count], filter_sums[part], channels, inputs, grads, pixels)
    return filter_sums, sums


@serial
def _images(count: int, like: Array) -> Array:
    return aligned_zeros(count * like[0].size // 2).view(np.uint16).reshape(count, like.shape[1], like.shape[2])


@serial
def _sum_slopes(length: int) -> Array:
    slopes = floats(3, length)
    for i in range(length):
        slopes[0, i] = slopes[1, i] = 1
    return slopes
