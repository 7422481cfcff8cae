"""The 3x3, stride-1 bf16 convolution of narrow residual networks, and its two gradients, an image at a time.

Operands are rounded to bf16 and summed in float32, as under autocast.
"""

from typing import Any

import numpy as np
import torch
from numba import prange
from torch import Tensor, nn

from ltlearn.vision.kernels import tiles
from ltlearn.vision.kernels.arrays import (
    Array,
    aligned_zeros,
    as_rows,
    floats,
    narrow,
    parallel,
    serial,
    share,
    thread_count,
)
from ltlearn.vision.kernels.tiles import BLOCK, LANES, copy_block, product_tile
from ltlearn.vision.kernels.vectors import prefetch

TAPS = 9
TILE_BYTES = 512  # of output
MAX_CHANNELS = 128  # wider layers keep PyTorch's kernels busy
CACHED_PAIRS = 4096  # of each operand of the weight gradient, so that both stay in the first-level cache

# Sixteen sums in flight hide the instruction's latency: 16 rows of one vector, or 8 rows of two.
_pixels_by_16, _pixels_by_32 = product_tile(16, 1, BLOCK, 3), product_tile(8, 2, BLOCK, 3)
_channels_by_16, _channels_by_32 = product_tile(16, 1, 1), product_tile(8, 2, 1)


def fits(conv: nn.Conv2d, x: Tensor) -> bool:
    """For a layer that `is_plain`."""
    channels, width = x.shape[1], x.shape[3]
    fills_tiles = width % 16 == 0 if channels == 16 else channels % 32 == 0 and width % 8 == 0
    return tiles.AVAILABLE and fills_tiles and conv.out_channels == channels <= MAX_CHANNELS


def convolve(x: Tensor, weight: Tensor, adjoint: bool) -> Tensor:
    out = torch.empty_like(x)
    _convolve_batch(as_rows(x), pack(weight, adjoint), as_rows(out), len(weight), thread_count())
    return out


def correlate(x: Tensor, grad: Tensor) -> Tensor:
    return filter_gradient(_correlate_batch(as_rows(x), as_rows(grad), x.shape[1], thread_count()), x.shape[1])


def pack(weight: Tensor, adjoint: bool) -> Array:
    """The filters in the order that `convolve_image` reads. The adjoint gives the input's gradient."""
    filters = as_rows(weight.contiguous(memory_format=torch.channels_last))
    return _pack(filters.reshape(len(weight), TAPS, -1), adjoint)


def filter_gradient(sums: Array, channels: int) -> Tensor:
    """Each thread's sums from `correlate_pair`, as one channels-last tensor."""
    return torch.from_numpy(_gather(sums, channels).transpose(0, 3, 1, 2))


@serial
def _pack(filters: Array, adjoint: bool) -> Array:
    """Reorder (output, tap, input) as (output group, filter row, input pair, filter column, output, 2).

    The adjoint mirrors the taps and swaps input and output.
    """
    channels, packed = len(filters), aligned_zeros(filters.size // 2)
    group, at, halves = min(channels, 2 * LANES), 0, packed.view(np.uint16)
    source = filters[:, ::-1].transpose(2, 1, 0) if adjoint else filters
    for first in range(0, channels, group):
        for filter_row in range(3):
            for c in range(0, channels, 2):
                for tap in range(3 * filter_row, 3 * filter_row + 3):
                    even, odd, target = source[first:, tap, c], source[first:, tap, c + 1], halves[at:]
                    for o in range(group):
                        target[2 * o], target[2 * o + 1] = narrow(even[o], halves), narrow(odd[o], halves)
                    at += 2 * group
    return packed


@serial
def _gather(sums: Array, channels: int) -> Array:
    total = sums[0]
    for part in range(1, len(sums)):
        for i in range(len(total)):
            total[i] += sums[part, i]
    return total.reshape(-1, channels).T.copy().reshape(channels, 3, 3, channels)


@parallel
def _convolve_batch(x: Array, packed: Array, out: Array, channels: int, parts: int) -> None:
    for part in prange(parts):
        padded, offsets = convolution_space(x[0], channels)
        for n in range(*share(part, parts, len(x))):
            convolve_image(x[n], packed, out[n], channels, padded, offsets, (after(x, n), after(out, n)))


@parallel
def _correlate_batch(x: Array, grad: Array, channels: int, parts: int) -> Array:
    sums = floats(parts, TAPS * channels**2)
    for part in prange(parts):
        padded, grads, offsets = correlation_space(x[0], channels)
        first, last = share(part, parts, len(x))
        for n in range(first, last, 2):
            end = min(n + 2, last)
            correlate_pair(x[n:end], grad[n:end], sums[part], channels, padded, grads, offsets)
    return sums


@serial
def after(images: Array, n: int) -> Any:
    """The address of the image that follows image `n`."""
    return np.int64(images.ctypes.data) + (n + 1) * images.strides[0]


@serial
def convolution_space(image: Array, channels: int) -> tuple[Array, Array]:
    """One zero-bordered plane per block of channels, so that a tile's pixels are BLOCK apart at any width."""
    pairs, line = channels // 2, (image.shape[1] // channels + 2) * BLOCK
    plane = (len(image) + 2) * line
    offsets = np.empty(3 * pairs, np.int64)
    for k in range(3 * pairs):
        filter_row, pair = k // pairs, k % pairs
        offsets[k] = pair // BLOCK * plane + filter_row * line + pair % BLOCK
    return aligned_zeros(plane * pairs // BLOCK), offsets


@serial
def convolve_image(
    x: Array, packed: Array, out: Array, channels: int, padded: Array, offsets: Array, upcoming: Any
) -> None:
    """While it multiplies, it fetches the images at the addresses `upcoming`, so that memory is never waited for."""
    pairs, height, width = channels // 2, len(x), x.shape[1] // channels
    line, fetched = (width + 2) * BLOCK, 0
    for h in range(height):
        for block in range(pairs // BLOCK):
            to = (block * (height + 2) + h + 1) * line + BLOCK
            for w in range(width):
                copy_block(padded, to + w * BLOCK, x, (h * width + w) * channels + 2 * block * BLOCK)
    for o in range(0, channels, 32):
        for h in range(height):
            for w in range(0, width, 16 if channels == 16 else 8):
                to, origin = (h * width + w) * channels + o, h * line + w * BLOCK
                for address in upcoming:
                    for at in range(0, TILE_BYTES, 64):
                        prefetch(address + fetched + at)
                fetched += TILE_BYTES
                if channels == 16:
                    _pixels_by_16(out, to, channels, padded, origin, offsets, packed, 0, 16)
                else:
                    _pixels_by_32(out, to, channels, padded, origin, offsets, packed, o * TAPS * pairs, 32)


@serial
def correlation_space(image: Array, channels: int) -> tuple[Array, Array, Array]:
    height, row = image.shape
    width, line = row // channels, row + 2 * channels
    offsets = np.empty(height * width, np.int64)
    for k in range(height * width):
        offsets[k] = k // width * line + k % width * channels
    return aligned_zeros((height + 2) * line), aligned_zeros(height * row), offsets


@serial
def correlate_pair(
    x: Array, grad: Array, sums: Array, channels: int, padded: Array, grads: Array, offsets: Array
) -> None:
    """Add one or two images to `sums`, laid out as (tap, input, output). A pair is one place in both."""
    height, row = x.shape[1], x.shape[2]
    width, line, band = row // channels, row + 2 * channels, max(1, CACHED_PAIRS // row)
    for h in range(height):
        _interleave(x, h, padded[(h + 1) * line + channels :])
        _interleave(grad, h, grads[h * row :])
    for h in range(0, height, band):
        pixels = offsets[h * width : (h + band) * width]
        for tap in range(TAPS):
            for c in range(0, channels, 16 if channels == 16 else 8):
                to, origin = (tap * channels + c) * channels, tap // 3 * line + tap % 3 * channels + c
                if channels == 16:
                    _channels_by_16(sums, to, channels, padded, origin, pixels, grads, h * row, channels)
                    continue
                for o in range(0, channels, 32):
                    _channels_by_32(sums, to + o, channels, padded, origin, pixels, grads, h * row + o, channels)


@serial
def _interleave(images: Array, h: int, out: Array) -> None:
    """Pair row `h` of the first image with that of the second, or with zeros if there is none."""
    partner, mask = (1, 0xFFFF) if len(images) > 1 else (0, 0)
    for i in range(images.shape[2]):
        out[i] = np.uint32(images[0, h, i]) | np.uint32(images[partner, h, i] & mask) << np.uint32(16)
