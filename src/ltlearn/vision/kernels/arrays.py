"""What the kernels share: tensors as NumPy views, bf16 as uint16 bits, and PyTorch's threads."""

from typing import Any

import numba
import numpy as np
import torch
from numba import types
from numba.extending import overload
from torch import Tensor

from ltlearn.vision.kernels import tiles

Array = np.ndarray
serial = numba.njit(cache=True, error_model="numpy", fastmath={"contract"})
parallel = numba.njit(cache=True, error_model="numpy", parallel=True)

# With OpenMP both libraries use one pool. Two pools would spin against each other between layers.
numba.config.THREADING_LAYER_PRIORITY = ["omp", "tbb", "workqueue"]
_torch_threads = torch.get_num_threads()
numba.get_num_threads()  # starts Numba's threading layer, which resets the size of the pool
torch.set_num_threads(_torch_threads)
SHARES_THREADS = numba.threading_layer() == "omp"


def thread_count() -> int:
    """Make Numba use as many threads as PyTorch, and return that number."""
    threads = min(torch.get_num_threads(), numba.config.NUMBA_NUM_THREADS)
    numba.set_num_threads(threads)
    return threads


def as_rows(tensor: Tensor) -> np.ndarray:
    """View a channels-last (N, C, H, W) tensor as an (N, H, W * C) array. Gradients must be off."""
    images, channels, height, width = tensor.shape
    row = width * channels
    rows = tensor.as_strided((images, height, row), (height * row, row, 1))
    return (rows.view(torch.uint16) if rows.dtype == torch.bfloat16 else rows).numpy()


def laid_out_like(tensor: Tensor, other: Tensor) -> Tensor:
    return tensor.to(other.dtype).contiguous(memory_format=torch.channels_last)


@serial
def share(part: int, parts: int, count: int) -> tuple[Any, Any]:
    """The range of images that one thread takes."""
    return np.int64(part) * count // parts, (np.int64(part) + 1) * count // parts


@serial
def aligned_zeros(size: int) -> Array:
    """32-bit words that start on a cache line: a vector load across two lines costs double."""
    spare = np.zeros(size + tiles.LANES, np.uint32)
    start = -np.int64(spare.ctypes.data // 4) % tiles.LANES
    return spare[start : start + size]


@serial
def floats(rows: int, length: int) -> Array:
    return aligned_zeros(rows * length).view(np.float32).reshape(rows, length)


def widen(element: Any) -> Any:
    """An element of `as_rows` as float32. Only for compiled code."""
    raise NotImplementedError


def narrow(value: Any, array: Any) -> Any:
    """A float32 as an element of `array`, rounded to nearest even. Only for compiled code."""
    raise NotImplementedError


@overload(widen)
def _widen(element):  # type: ignore[no-untyped-def]
    if element == types.uint16:
        return lambda element: np.uint32(np.uint32(element) << np.uint32(16)).view(np.float32)
    return lambda element: element


@overload(narrow)
def _narrow(value, array):  # type: ignore[no-untyped-def]
    def to_bf16(value, array):  # type: ignore[no-untyped-def]
        bits = np.float32(value).view(np.uint32)
        odd = (bits >> np.uint32(16)) & np.uint32(1)
        return np.uint16(np.uint32(bits + np.uint32(0x7FFF) + odd) >> np.uint32(16))

    if array.dtype != types.uint16:
        return lambda value, array: value
    return (lambda value, array: tiles.round_to_bf16(value)) if tiles.AVAILABLE else to_bf16
