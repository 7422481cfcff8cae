"""Finding rows that repeat, so that each is scored once. Logs and traffic records are mostly copies."""

from typing import Any

import numba
import numpy as np

_FEWEST_ROWS, _SAMPLE = 50_000, 5_000


def distinct_rows(rows: Any, selections: list[np.ndarray]) -> tuple[Any, list[np.ndarray]]:
    """Fewer rows, and the positions among them of each selection of `rows`. Copies stay unless a sample shows many."""
    if not isinstance(rows, np.ndarray) or len(rows) < _FEWEST_ROWS:
        return rows, selections
    bits = rows.view(f"u{rows.itemsize}")
    sample = bits[:: len(bits) // _SAMPLE].copy("F" if bits.flags.f_contiguous else "C")
    if len(_first_copies(sample)[0]) > 0.8 * len(sample):
        return rows, selections
    firsts, place = _first_copies(bits)
    return rows[firsts], [place[selection] for selection in selections]


@numba.njit(cache=True)
def _first_copies(bits: Any) -> tuple[Any, Any]:
    """A hash table with open addressing. Rows are compared whole, so a collision changes nothing."""
    count, width = bits.shape
    slots, firsts, place, found = np.full(2 * count + 1, -1), np.empty(count, np.int64), np.empty(count, np.int64), 0
    for row in range(count):
        code = np.uint64(0)
        for column in range(width):
            code = (code ^ bits[row, column]) * np.uint64(0xBF58476D1CE4E5B9)
            code ^= code >> np.uint64(32)
        slot = np.int64(code % np.uint64(len(slots)))
        while slots[slot] >= 0:
            other, differs = firsts[slots[slot]], False
            for column in range(width):
                differs |= bits[row, column] != bits[other, column]
            if not differs:
                break
            slot = (slot + 1) % len(slots)
        if slots[slot] < 0:
            slots[slot], firsts[found] = found, row
            found += 1
        place[row] = slots[slot]
    return firsts[:found], place
