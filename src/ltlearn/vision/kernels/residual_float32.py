"""A basic block's passes in float32, for a few images at a time. The arguments are those of `residual_bf16`."""

import numpy as np
from numba import prange

from ltlearn.vision.kernels.arrays import Array, floats, parallel, serial, share
from ltlearn.vision.kernels.batch_norm import activate, add_moments, combine, mask, sum_slopes
from ltlearn.vision.kernels.points import POINTS, tile_count
from ltlearn.vision.kernels.winograd import Workspace, convolve_images, correlate_images, workspace


@parallel
def forward(x: Array, terms: Array, packed: Array, centre: Array, out: Array, channels: int, parts: int) -> Array:
    sums = floats(2 * parts, x.shape[2])
    for part in prange(parts):
        first, last = share(part, parts, len(x))
        _forward(x[first:last], terms, packed, centre, out[first:last], channels, sums[2 * part : 2 * part + 2])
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
    filter_sums, sums = floats(parts, POINTS * channels**2), floats(2 * parts, x.shape[2])
    for part in prange(parts):
        space = workspace(channels, channels)
        grad, active, below = _group(x, channels, space), _group(x, channels, space), _group(x, channels, space)
        plain_sum = sum_slopes(x.shape[2])
        first, last = share(part, parts, len(x))
        for start in range(first, last, len(grad)):
            count = min(len(grad), last - start)
            for i in range(count):
                combine(passed[start + i], convolved[start + i], slopes, grad[i])
                if len(terms):
                    activate(x[start + i], None, terms, active[i])
            inputs, end = active[:count] if len(terms) else x[start : start + count], start + count
            upcoming = _addresses(out if len(terms) else shortcut, start, x, end)
            _convolve(grad[:count], packed, below[:count], channels, space, upcoming)
            upcoming = _addresses(passed, end, convolved, end)
            correlate_images(
                _pixels(inputs, channels), _pixels(grad[:count], channels), filter_sums[part], space, upcoming
            )
            for i in range(count):
                n = start + i
                if len(terms):
                    mask(below[i], active[i], x[n], terms, out[n], sums[2 * part], sums[2 * part + 1])
                else:
                    combine(below[i], shortcut[n], plain_sum, out[n])
    return filter_sums, sums


@serial
def _forward(x: Array, terms: Array, packed: Array, centre: Array, out: Array, channels: int, sums: Array) -> None:
    space = workspace(channels, channels)
    active = _group(x, channels, space)
    for start in range(0, len(x), len(active)):
        end = min(start + len(active), len(x))
        for n in range(start, end if len(terms) else start):
            activate(x[n], None, terms, active[n - start])
        inputs = active[: end - start] if len(terms) else x[start:end]
        _convolve(inputs, packed, out[start:end], channels, space, _addresses(x, end, out, end))
        for n in range(start, end):
            add_moments(out[n], centre, sums[0], sums[1])


@serial
def _convolve(x: Array, packed: Array, out: Array, channels: int, space: Workspace, upcoming: Array) -> None:
    inputs = _pixels(x, channels)
    convolve_images(inputs, packed, x[0, 0, :0], inputs[:0], -np.inf, _pixels(out, channels), space, upcoming)


@serial
def _group(like: Array, channels: int, space: Workspace) -> Array:
    """Room for the images that fill two blocks of tiles, or for one."""
    _, height, row = like.shape
    count = max(1, 2 * space[0] // tile_count((1, height, row // channels, channels)))
    return floats(count * height, row).reshape(count, height, row)


@serial
def _pixels(rows: Array, channels: int) -> Array:
    return rows.reshape(len(rows), rows.shape[1], rows.shape[2] // channels, channels)


@serial
def _addresses(first: Array, n: int, second: Array, m: int) -> Array:
    return np.array(
        [np.int64(first.ctypes.data) + n * first.strides[0], np.int64(second.ctypes.data) + m * second.strides[0]]
    )
