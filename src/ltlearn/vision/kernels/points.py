"""The transforms of Winograd's F(4x4, 3x3), from Lavin and Gray, "Fast Algorithms for Convolutional Neural Networks"
(CVPR 2016).

A tile of 4x4 outputs reads 6x6 inputs. Transformed, each is 36 points, at which convolving is multiplying. Images are
(N, H, W, C) arrays, and a block of tiles is a (point, tile * C + channel) array.
"""

import math
from typing import Any

import numba
import numpy as np

from ltlearn.vision.kernels.arrays import Array, floats, serial
from ltlearn.vision.kernels.vectors import LANES, at_least, line_loader, store_line

POINTS = 36
# The polynomials are evaluated at 0, ±A, ±B and infinity. With A * B = 1 they round less than at the paper's 1 and 2.
A, B = math.sqrt(0.5), math.sqrt(2)
_PLACES = (0, A, -A, B, -B)
_FROM_THREE = [np.array([1, p, p * p]) / math.prod(p - q for q in _PLACES if q != p) for p in _PLACES] + [[0, 0, 1]]
FROM_TAPS = np.kron(_FROM_THREE, _FROM_THREE).astype(np.float32)  # a filter's 9 taps to its points

_load_one, _load_four, _load_six = map(line_loader, (1, 4, 6))
_inlined = numba.njit(forceinline=True, error_model="numpy")


@serial
def block_space(tiles: int, channels: int) -> Array:
    """One vector more for each point keeps them from competing for the same cache sets."""
    return floats(POINTS, tiles * channels + LANES)


@serial
def tile_count(shape: Any) -> int:
    return shape[0] * ((shape[1] + 3) // 4) * ((shape[2] + 3) // 4)


@_inlined
def _corner(shape: Any, tile: int, border: int) -> tuple[int, int, int]:
    """A tile's first row and column, and their offset in the images."""
    _, height, width, channels = shape
    band, column = divmod(tile, (width + 3) // 4)
    image, row = divmod(band, (height + 3) // 4)
    top, left = 4 * row - border, 4 * column - border
    return top, left, ((image * height + top) * width + left) * channels


@_inlined
def _from_inputs(d: Any) -> Any:
    even_a, odd_a = d[4] - B * B * d[2], d[3] - B * B * d[1]
    even_b, odd_b = d[4] - A * A * d[2], d[3] - A * A * d[1]
    at_zero, at_infinity = d[0] + d[4] - (A * A + B * B) * d[2], d[1] + d[5] - (A * A + B * B) * d[3]
    return at_zero, even_a + A * odd_a, even_a - A * odd_a, even_b + B * odd_b, even_b - B * odd_b, at_infinity


@_inlined
def _to_outputs(m: Any) -> Any:
    even_a, odd_a, even_b, odd_b = m[1] + m[2], m[1] - m[2], m[3] + m[4], m[3] - m[4]
    last = m[5] + A * A * A * odd_a + B * B * B * odd_b
    return m[0] + even_a + even_b, A * odd_a + B * odd_b, A * A * even_a + B * B * even_b, last


@_inlined
def _from_outputs(y: Any) -> Any:
    """The transpose of `_to_outputs`, for gradients."""
    even_a, odd_a = y[0] + A * A * y[2], y[1] + A * A * y[3]
    even_b, odd_b = y[0] + B * B * y[2], y[1] + B * B * y[3]
    return y[0], even_a + A * odd_a, even_a - A * odd_a, even_b + B * odd_b, even_b - B * odd_b, y[3]


def _transformer(border: int, load: Any, transform: Any) -> Any:
    @numba.njit(error_model="numpy")
    def to_points(images: Array, first: int, count: int, block: Array) -> None:
        (_, height, width, channels), plane = images.shape, block.shape[1]
        for tile in range(count):
            top, left, origin = _corner(images.shape, first + tile, border)
            for c in range(0, channels, LANES):
                to = tile * channels + c
                for i in range(4 + 2 * border):
                    last = width - left if 0 <= top + i < height else 0
                    row = load(images, origin + i * width * channels + c, channels, -left, last)
                    store_line(block, to + 6 * i * plane, plane, 6, transform(row))
                for j in range(6):
                    at = to + j * plane
                    store_line(block, at, 6 * plane, 6, transform(load(block, at, 6 * plane, 0, 6)))

    return to_points


inputs_to_points = _transformer(1, _load_six, _from_inputs)
outputs_to_points = _transformer(0, _load_four, _from_outputs)


@serial
def points_to_outputs(
    block: Array, first: int, count: int, bias: Array, shortcut: Array, floor: float, out: Array
) -> None:
    """Write `max(tiles + bias + shortcut, floor)`. Either term may be empty. It overwrites `block`."""
    (_, height, width, channels), plane = out.shape, block.shape[1]
    for tile in range(count):
        top, left, origin = _corner(out.shape, first + tile, 0)
        for c in range(0, channels, LANES):
            for j in range(6):
                at = tile * channels + c + j * plane
                store_line(block, at, 6 * plane, 4, _to_outputs(_load_six(block, at, 6 * plane, 0, 6)))
            (b,) = _load_one(bias, c, 0, 0, bias.size)
            for i in range(min(4, height - top)):
                to = origin + i * width * channels + c
                y = _to_outputs(_load_six(block, tile * channels + c + 6 * i * plane, plane, 0, 6))
                s = _load_four(shortcut, to, channels, 0, width - left if shortcut.size else 0)
                row = (
                    at_least(floor, y[0] + b + s[0]),
                    at_least(floor, y[1] + b + s[1]),
                    at_least(floor, y[2] + b + s[2]),
                    at_least(floor, y[3] + b + s[3]),
                )
                store_line(out, to, channels, width - left, row)
