"""A basic block's passes in bf16, an image at a time."""

import numpy as np
from numba import prange

from ltlearn.vision.kernels.arrays import Array, aligned_zeros, floats, parallel, serial, share
from ltlearn.vision.kernels.batch_norm import activate, add_moments, combine, mask, sum_slopes
from ltlearn.vision.kernels.direct import (
    TAPS,
    after,
    convolution_space,
    convolve_image,
    correlate_pair,
    correlation_space,
)


@parallel
def forward(x: Array, terms: Array, packed: Array, centre: Array, out: Array, channels: int, parts: int) -> Array:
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
def backward(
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
        plain_sum = sum_slopes(x.shape[2])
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
