"""The 3x3, stride-1 float32 convolution and its filters' gradient, with a quarter of the multiplications.

At each of Winograd's points, a block of tiles is one matrix product over the channels.
"""

from typing import Any

import numba
import numpy as np
import torch
from numba import prange
from torch import Tensor, nn

from ltlearn.vision.kernels.arrays import Array, floats, parallel, serial, share, thread_count
from ltlearn.vision.kernels.points import (
    FROM_TAPS,
    POINTS,
    block_space,
    inputs_to_points,
    outputs_to_points,
    points_to_outputs,
    tile_count,
)
from ltlearn.vision.kernels.vectors import LANES, float_tile, prefetch

# Rows of sums that fit AVX2's registers: of tiles in a convolution, and of channels in its gradient.
_TILES, _CHANNELS = 6, 4
_multiply, _accumulate = float_tile(_TILES, adds=False), float_tile(_CHANNELS, adds=True)
_NO_BIAS, _NO_SHORTCUT = np.empty(0, np.float32), np.empty((0, 0, 0, 0), np.float32)
_LOOKAHEAD = 512  # pixels: a block of tiles and the rows below it

Workspace = tuple[int, Array, Array]  # the tiles in a block, and its points before and after the product


def convolve(x: Tensor, weight: Tensor, adjoint: bool) -> Tensor:
    packed = pack(weight, adjoint)
    out = _output(x, packed)
    _convolve_batch(_pixels(x), packed, _pixels(out), thread_count())
    return out


def correlate(x: Tensor, grad: Tensor) -> Tensor:
    return filter_gradient(_correlate_batch(_pixels(x), _pixels(grad), thread_count()), x.shape[1])


def filter_gradient(sums: Array, inputs: int) -> Tensor:
    """Each thread's sums from `correlate_images`, as one channels-last tensor."""
    points = torch.from_numpy(sums).sum(0).view(POINTS, -1)
    taps = _in_float32(FROM_TAPS.T, points).view(3, 3, -1, inputs, LANES)
    return taps.permute(2, 4, 0, 1, 3).flatten(0, 1).permute(0, 3, 1, 2)


class FrozenConvolution:
    """A layer's `forward` on the calling thread alone, with its filters transformed once."""

    def __init__(self, layer: nn.Conv2d) -> None:
        self.packed = pack(layer.weight, adjoint=False)
        self.bias = _NO_BIAS if layer.bias is None else layer.bias.numpy()

    def __call__(self, features: Tensor, shortcut: Tensor | None = None, activation: str = "none") -> Tensor:
        """`activation(layer(features) + shortcut)` in one pass."""
        out, floor = _output(features, self.packed), 0.0 if activation == "relu" else -np.inf
        added = _NO_SHORTCUT if shortcut is None else _pixels(shortcut.expand_as(out))
        _convolve_alone(_pixels(features), self.packed, self.bias, added, floor, _pixels(out))
        return out


def pack(weight: Tensor, adjoint: bool) -> Array:
    """As (point, output group, input, output within the group). The adjoint gives the input's gradient."""
    filters = weight.flip(2, 3).transpose(0, 1) if adjoint else weight
    taps = filters.unflatten(0, (-1, LANES)).permute(3, 4, 0, 2, 1).reshape(9, -1)
    return _in_float32(FROM_TAPS, taps).view(POINTS, -1, filters.shape[1], LANES).numpy()


def _in_float32(transform: Array, columns: Tensor) -> Tensor:
    with torch.autocast("cpu", enabled=False):
        return torch.from_numpy(transform) @ columns


def _pixels(features: Tensor) -> Array:
    return features.permute(0, 2, 3, 1).contiguous().numpy()


def _output(x: Tensor, packed: Array) -> Tensor:
    if x.shape[1] != packed.shape[2]:  # the kernels would read past its end
        raise ValueError(f"The filters take {packed.shape[2]} channels, not {x.shape[1]}.")
    return x.new_empty(len(x), *x.shape[2:], packed.shape[1] * LANES).permute(0, 3, 1, 2)


@parallel
def _convolve_batch(x: Array, packed: Array, out: Array, parts: int) -> None:
    for part in prange(parts):
        first, last = share(part, parts, len(x))
        _convolve_alone(x[first:last], packed, floats(1, 0)[0], x[:0], -np.inf, out[first:last])


@numba.njit(cache=True, error_model="numpy", nogil=True)
def _convolve_alone(x: Array, packed: Array, bias: Array, shortcut: Array, floor: float, out: Array) -> None:
    space = workspace(x.shape[3], out.shape[3])
    convolve_images(x, packed, bias, shortcut, floor, out, space, np.array([_ahead(x), _ahead(out)]))


@parallel
def _correlate_batch(x: Array, grad: Array, parts: int) -> Array:
    sums = floats(parts, POINTS * x.shape[3] * grad.shape[3])
    for part in prange(parts):
        first, last = share(part, parts, len(x))
        _correlate_alone(x[first:last], grad[first:last], sums[part])
    return sums


@serial
def _correlate_alone(x: Array, grad: Array, sums: Array) -> None:
    correlate_images(x, grad, sums, workspace(x.shape[3], grad.shape[3]), np.array([_ahead(x), _ahead(grad)]))


@serial
def workspace(inputs: int, outputs: int) -> Workspace:
    """Few tiles stay in the cache, and many share one read of large filters."""
    size = _TILES * (4 if inputs <= 128 else 8)
    return size, block_space(size, inputs), block_space(size, outputs)


@serial
def convolve_images(
    x: Array, packed: Array, bias: Array, shortcut: Array, floor: float, out: Array, space: Workspace, upcoming: Array
) -> None:
    """While it multiplies, it fetches as much memory as `out` has from each of the addresses `upcoming`."""
    inputs, outputs, tiles, (size, before, after) = x.shape[3], out.shape[3], tile_count(x.shape), space
    for first in range(0, tiles, size):
        count = min(size, tiles - first)
        inputs_to_points(x, first, count, before)
        for point in range(POINTS):
            _fetch(upcoming, first * POINTS + point * count, count, out.nbytes / (tiles * POINTS))
            for o in range(0, outputs, LANES):
                filters = (point * outputs + o) * inputs
                for tile in range(0, count, _TILES):
                    to, at = point * after.shape[1] + tile * outputs + o, point * before.shape[1] + tile * inputs
                    ahead = filters + inputs * LANES + tile // _TILES * inputs * LANES // 4  # in the next filters
                    _multiply(after, to, outputs, before, at, inputs, 1, packed, filters, LANES, inputs, ahead)
        points_to_outputs(after, first, count, bias, shortcut, floor, out)


@serial
def correlate_images(x: Array, grad: Array, sums: Array, space: Workspace, upcoming: Array) -> None:
    """Add to `sums`, which are laid out as packed filters are."""
    inputs, outputs, tiles, (size, before, after) = x.shape[3], grad.shape[3], tile_count(x.shape), space
    for first in range(0, tiles, size):
        count = min(size, tiles - first)
        inputs_to_points(x, first, count, before)
        outputs_to_points(grad, first, count, after)
        for point in range(POINTS):
            _fetch(upcoming, first * POINTS + point * count, count, grad.nbytes / (tiles * POINTS))
            for o in range(0, outputs, LANES):
                grads = point * after.shape[1] + o
                for c in range(0, inputs, _CHANNELS):
                    to, at = (point * outputs + o) * inputs + c * LANES, point * before.shape[1] + c
                    _accumulate(sums, to, LANES, before, at, 1, inputs, after, grads, outputs, count, None)


@serial
def _ahead(images: Array) -> Any:
    return np.int64(images.ctypes.data) + _LOOKAHEAD * images.strides[2]


@numba.njit(inline="always")
def _fetch(addresses: Array, done: int, steps: int, bytes_per_step: float) -> None:
    for i in range(len(addresses)):
        for at in range(int(done * bytes_per_step), int((done + steps) * bytes_per_step), 64):
            prefetch(addresses[i] + at)
