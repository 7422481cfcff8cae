"""The compiled loop that sends rows down trees.

A plain walk takes one row at a time and stalls on every branch. Here a node tests a whole block of rows, column-wise,
which the compiler turns into vector instructions. Where few of the block's rows reach a node, they step on together,
again without a branch.

Unsigned indices spare Numba's test for negative ones.
"""

from typing import Any

import numba
import numpy as np

BLOCK = 512
# Columns lie an odd number of cache lines apart, so that they do not evict each other.
STRIDE = BLOCK + 16
# Sweeping a block costs about as much as this many single steps.
FEW_ROWS = 24
_CACHE_LINE = 64


def aligned(count: int, dtype: Any) -> np.ndarray:
    """Work space whose vectors do not straddle cache lines."""
    size = count * np.dtype(dtype).itemsize
    raw = np.zeros(size + _CACHE_LINE, np.uint8)
    return raw[-raw.ctypes.data % _CACHE_LINE :][:size].view(dtype)


@numba.njit(cache=True, nogil=True, error_model="numpy")
def add_leaf_values(
    rows: Any,
    columns: Any,
    roots: Any,
    outputs: Any,
    offset: Any,
    threshold: Any,
    children: Any,
    missing_left: Any,
    set_start: Any,
    set_size: Any,
    in_set: Any,
    values: Any,
    block: Any,
    reached: Any,
    walking: Any,
    pending: Any,
    sums: Any,
) -> None:
    """See `Forest`. A node's column starts at `block[offset]`; `children` holds left and right in turn."""
    index = np.uint64
    for start in range(0, rows.shape[0], BLOCK):
        size = min(BLOCK, rows.shape[0] - start)
        if rows.strides[0] < rows.strides[1]:
            for place in range(len(columns)):
                for row in range(size):
                    block[index(place * STRIDE + row)] = rows[index(start + row), index(columns[place])]
        else:
            for row in range(size):
                for place in range(len(columns)):
                    block[index(place * STRIDE + row)] = rows[index(start + row), index(columns[place])]

        for tree in range(len(roots)):
            root = roots[tree]
            for row in range(BLOCK):
                reached[row] = root if row < size else -1
            pending[0], pending[1], waiting, any_walks = root, size, 2, False
            while waiting:
                waiting -= 2
                node, count = index(pending[index(waiting)]), pending[index(waiting + 1)]
                yes, no = children[index(2) * node], children[index(2) * node + index(1)]
                if yes < 0 or count < FEW_ROWS:
                    any_walks |= (yes >= 0) & (count > 0)
                    continue
                column, this, went_left = index(offset[node]), np.int32(node), np.int32(0)
                limit, missing, first, span = threshold[node], missing_left[node], set_start[node], set_size[node]
                if span:
                    for row in range(size):
                        if reached[row] == this:
                            value = block[column + index(row)]
                            passes = -1 < value < span and in_set[first + int(value)]
                            reached[row] = yes if passes else no
                            went_left = np.int32(went_left + passes)
                else:
                    for row in range(BLOCK):
                        value, here = block[column + index(row)], reached[row]
                        passes = (value <= limit) | ((value != value) & missing)
                        # Children have higher numbers. A plain `else here` would become a slow masked store.
                        reached[row] = max(here, (yes if passes else no) if here == this else np.int32(-1))
                        went_left = np.int32(went_left + (passes & (here == this)))
                pending[index(waiting)], pending[index(waiting + 1)] = yes, went_left
                pending[index(waiting + 2)], pending[index(waiting + 3)] = no, count - went_left
                waiting += 4

            walkers = 0
            for row in range(size if any_walks else 0):
                walking[index(walkers)] = row
                walkers += children[index(2) * index(reached[row])] >= 0
            while walkers:
                before, walkers = walkers, 0
                for place in range(before):
                    walker = index(walking[place])
                    node = index(reached[walker])
                    value = block[index(offset[node]) + walker]
                    passes = (value <= threshold[node]) | ((value != value) & missing_left[node])
                    if len(in_set) and set_size[node]:
                        passes = -1 < value < set_size[node] and in_set[set_start[node] + int(value)]
                    reached[walker] = child = children[index(2) * node + index(not passes)]
                    walking[index(walkers)] = walker
                    walkers += children[index(2) * index(child)] >= 0

            for output in range(values.shape[0]):
                into = index(outputs[tree] + output)
                for row in range(size):
                    sums[into, index(start + row)] += values[output, index(reached[row])]
