"""The 3x3, stride-1 bf16 convolution of narrow residual networks, and its two gradients.

Operands are rounded to bf16 and summed in float32, as under autocast.
"""

from typing import Any

import numpy as np
import torch
from numba import prange
from torch import Tensor, nn
from torch.autograd.function import once_differentiable

from ltlearn.vision.kernels import tiles
from ltlearn.vision.kernels.arrays import SHARES_THREADS, as_rows, narrow, parallel, serial, thread_count
from ltlearn.vision.kernels.tiles import BLOCK, LANES, copy_block, product_tile

Array = np.ndarray
TAPS = 9
MAX_CHANNELS = 128  # wider layers keep PyTorch's kernels busy
CACHED_PAIRS = 4096  # of each operand of the weight gradient, so that both stay in the first-level cache

# Sixteen sums in flight hide the instruction's latency: 16 rows of one vector, or 8 rows of two.
_pixels_by_16, _pixels_by_32 = product_tile(16, 1, BLOCK, 3), product_tile(8, 2, BLOCK, 3)
_channels_by_16, _channels_by_32 = product_tile(16, 1, 1), product_tile(8, 2, 1)


def supports(conv: nn.Conv2d, x: Tensor) -> bool:
    channels, width = x.shape[1], x.shape[3]
    fills_tiles = width % 16 == 0 if channels == 16 else channels % 32 == 0 and width % 8 == 0
    return (
        SHARES_THREADS
        and tiles.AVAILABLE
        and fills_tiles
        and channels <= MAX_CHANNELS
        and type(conv) is nn.Conv2d
        and conv.weight.shape == (channels, channels, 3, 3)
        and conv.stride == conv.padding == conv.dilation == (1, 1)
        and conv.padding_mode == "zeros"
        and conv.bias is None
        and (x.dtype, conv.weight.dtype) == (torch.bfloat16, torch.float32)
    )


class Conv3x3(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, x: Tensor, weight: Tensor) -> Tensor:
        ctx.save_for_backward(x, weight)
        return _convolve(x, weight, adjoint=False)

    @staticmethod
    @once_differentiable
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor | None, Tensor | None]:
        x, weight = ctx.saved_tensors
        grad = grad.contiguous(memory_format=torch.channels_last)
        # The input's gradient comes last, so that it is still in cache for the layer below.
        grad_weight = _weight_gradient(x, grad) if ctx.needs_input_grad[1] else None
        return _convolve(grad, weight, adjoint=True) if ctx.needs_input_grad[0] else None, grad_weight


def _convolve(x: Tensor, weight: Tensor, adjoint: bool) -> Tensor:
    channels, out = len(weight), torch.empty_like(x)
    filters = as_rows(weight.contiguous(memory_format=torch.channels_last)).reshape(channels, TAPS, channels)
    packed = _aligned_zeros(filters.size // 2)
    _pack(filters, adjoint, packed.view(np.uint16))
    _convolve_batch(as_rows(x).view(np.uint32), packed, as_rows(out), channels, thread_count())
    return out


def _weight_gradient(x: Tensor, grad: Tensor) -> Tensor:
    channels, parts = x.shape[1], thread_count()
    sums = _aligned_zeros(parts * TAPS * channels**2).view(np.float32).reshape(parts, -1)
    _correlate_batch(as_rows(x), as_rows(grad), sums, channels)
    return torch.from_numpy(sums.sum(0).reshape(3, 3, channels, channels).transpose(3, 2, 0, 1))


@serial
def _aligned_zeros(size: int) -> Array:
    """Pairs that start on a cache line: a vector load across two lines costs double."""
    spare = np.zeros(size + LANES, np.uint32)
    start = -np.int64(spare.ctypes.data // 4) % LANES
    return spare[start : start + size]


@serial
def _pack(filters: Array, adjoint: bool, packed: Array) -> None:
    """Reorder (output, tap, input) as (output group, filter row, input pair, filter column, output, 2).

    The adjoint, which gives the input's gradient, mirrors the taps and swaps input and output.
    """
    channels = len(filters)
    group, at = min(channels, 2 * LANES), 0
    source = filters[:, ::-1].transpose(2, 1, 0) if adjoint else filters
    for first in range(0, channels, group):
        for filter_row in range(3):
            for c in range(0, channels, 2):
                for tap in range(3 * filter_row, 3 * filter_row + 3):
                    even, odd, target = source[first:, tap, c], source[first:, tap, c + 1], packed[at:]
                    for o in range(group):
                        target[2 * o], target[2 * o + 1] = narrow(even[o], packed), narrow(odd[o], packed)
                    at += 2 * group


@parallel
def _convolve_batch(x: Array, packed: Array, out: Array, channels: int, parts: int) -> None:
    for part in prange(parts):
        _convolve_images(x, packed, out, channels, part * len(x) // parts, (part + 1) * len(x) // parts)


@serial
def _convolve_images(x: Array, packed: Array, out: Array, channels: int, first: int, last: int) -> None:
    pairs, height = channels // 2, x.shape[1]
    width = x.shape[2] // pairs
    # One zero-bordered plane per block of channels, so that a tile's pixels are BLOCK apart at any width.
    line = (width + 2) * BLOCK
    plane = (height + 2) * line
    padded = _aligned_zeros(plane * pairs // BLOCK)
    offsets = np.empty(3 * pairs, np.int64)
    for k in range(3 * pairs):
        filter_row, pair = k // pairs, k % pairs
        offsets[k] = pair // BLOCK * plane + filter_row * line + pair % BLOCK

    for n in range(first, last):
        for h in range(height):
            for block in range(pairs // BLOCK):
                to, origin = block * plane + (h + 1) * line + BLOCK, (n * height + h) * width * pairs
                for w in range(width):
                    copy_block(padded, to + w * BLOCK, x, origin + w * pairs + block * BLOCK)
        for o in range(0, channels, 32):
            for h in range(height):
                for w in range(0, width, 16 if channels == 16 else 8):
                    to, origin = ((n * height + h) * width + w) * channels + o, h * line + w * BLOCK
                    if channels == 16:
                        _pixels_by_16(out, to, channels, padded, origin, offsets, packed, 0, 16)
                    else:
                        _pixels_by_32(out, to, channels, padded, origin, offsets, packed, o * TAPS * pairs, 32)


@parallel
def _correlate_batch(x: Array, grad: Array, sums: Array, channels: int) -> None:
    parts = len(sums)
    for part in prange(parts):
        _correlate_images(x, grad, sums[part], channels, part * len(x) // parts, (part + 1) * len(x) // parts)


@serial
def _correlate_images(x: Array, grad: Array, sums: Array, channels: int, first: int, last: int) -> None:
    """Add to `sums`, laid out as (tap, input, output). A pair is one place in two images."""
    height, row = x.shape[1], x.shape[2]
    width, line = row // channels, row + 2 * channels
    padded, grads = _aligned_zeros((height + 2) * line), _aligned_zeros(height * row)
    offsets = np.empty(height * width, np.int64)
    for k in range(height * width):
        offsets[k] = k // width * line + k % width * channels
    band = max(1, CACHED_PAIRS // row)

    for n in range(first, last, 2):
        for h in range(height):
            _interleave(x, n, last, h, padded[(h + 1) * line + channels :])
            _interleave(grad, n, last, h, grads[h * row :])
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
def _interleave(images: Array, n: int, last: int, h: int, out: Array) -> None:
    """Pair row `h` of image `n` with that of the next image, or with zeros if there is none."""
    partner, mask = (n + 1, 0xFFFF) if n + 1 < last else (n, 0)
    for i in range(images.shape[2]):
        out[i] = np.uint32(images[n, h, i]) | np.uint32(images[partner, h, i] & mask) << np.uint32(16)
