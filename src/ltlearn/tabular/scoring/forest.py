"""Any number of decision trees as flat arrays."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from functools import cached_property
from typing import Self

import numpy as np

from ltlearn.tabular.scoring.kernel import BLOCK, STRIDE, add_leaf_values, aligned


@dataclass(frozen=True, eq=False)
class Forest:
    """Tree t starts at node `roots[t]` and adds its leaf's `values` to the sums from `outputs[t]` on.

    A row goes left if its value is at most the threshold, or is missing and `missing_left` is set. A node with a
    `set_size` tests a category instead: code c goes left if `in_set[set_start + c]`. Leaves have `left` = -1,
    and children have higher numbers than their parent.
    """

    roots: np.ndarray
    outputs: np.ndarray
    feature: np.ndarray
    threshold: np.ndarray
    left: np.ndarray
    right: np.ndarray
    missing_left: np.ndarray
    set_start: np.ndarray
    set_size: np.ndarray
    in_set: np.ndarray
    values: np.ndarray  # (values per leaf, nodes)

    def __post_init__(self) -> None:
        kinds = {"threshold": np.float64, "values": np.float64, "missing_left": bool, "in_set": bool}
        for name in (field.name for field in fields(self)):
            object.__setattr__(self, name, np.require(getattr(self, name), kinds.get(name, np.int32), ["C", "W"]))

    @classmethod
    def join(cls, forests: Sequence[Self], output_shifts: Sequence[int]) -> Self:
        joined = {
            field.name: np.concatenate([getattr(forest, field.name) for forest in forests], axis=-1)
            for field in fields(cls)
        }
        nodes, trees, flags = ([len(getattr(one, name)) for one in forests] for name in ("left", "roots", "in_set"))
        first_node, first_flag = np.cumsum(nodes) - nodes, np.cumsum(flags) - flags
        joined["roots"] += np.repeat(first_node, trees)
        joined["outputs"] += np.repeat(output_shifts, trees)
        joined["set_start"] += np.repeat(first_flag, nodes)
        for side in ("left", "right"):
            joined[side] += np.repeat(first_node, nodes) * (joined[side] >= 0)
        return cls(**joined)

    @cached_property
    def width(self) -> int:
        return int(self.outputs.max()) + len(self.values)

    def sums(self, rows: np.ndarray, as_float32: bool) -> np.ndarray:
        """(width, rows). `as_float32` rounds the rows first, as scikit-learn's trees do."""
        columns, offset, children = self._layout
        if len(columns) and columns[-1] >= rows.shape[1]:
            raise ValueError(f"The trees test column {columns[-1]}, but the rows have {rows.shape[1]} columns.")
        threshold = self._threshold32 if as_float32 or rows.dtype == np.float32 else self.threshold
        sums = np.zeros((self.width, len(rows)))
        block, reached = aligned(len(columns) * STRIDE, threshold.dtype), aligned(BLOCK, np.int32)
        work = (block, reached, np.empty(BLOCK, np.int32), np.empty(2 * len(self.left) + 4, np.int32))
        nodes = (offset, threshold, children, self.missing_left, self.set_start, self.set_size, self.in_set)
        add_leaf_values(rows, columns, self.roots, self.outputs, *nodes, self.values, *work, sums)
        return sums

    def check(self) -> None:
        """The kernel trusts every index, so arrays from a file must pass this first."""
        size, inner = len(self.left), np.flatnonzero(self.left >= 0)
        per_node = (self.feature, self.threshold, self.right, self.missing_left, self.set_start, self.set_size)
        if any(array.shape != (size,) for array in (*per_node, self.values[0])):
            raise ValueError("the node arrays differ in length")
        entries = np.concatenate([self.roots, self.left[inner], self.right[inner]])
        is_sound = (
            self.roots.shape == self.outputs.shape
            and entries.max() < size
            and len(np.unique(entries)) == len(entries)
            and (np.minimum(self.left, self.right)[inner] > inner).all()
            and min(entries.min(), self.outputs.min(), self.set_start.min(), self.set_size.min()) >= 0
            and (self.feature[inner] >= 0).all()
            and (self.set_start.astype(np.int64) + self.set_size).max() <= len(self.in_set)
        )
        if not is_sound:
            raise ValueError("the nodes do not form trees")

    @cached_property
    def _layout(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        columns = np.unique(self.feature[self.left >= 0])
        offset = (np.searchsorted(columns, self.feature) * STRIDE).astype(np.int32)
        return columns, offset, np.column_stack([self.left, self.right]).ravel()

    @cached_property
    def _threshold32(self) -> np.ndarray:
        """Rounded down, so that every float32 falls on the same side as it does of the exact threshold."""
        with np.errstate(over="ignore"):
            nearest = self.threshold.astype(np.float32)
            return np.where(nearest > self.threshold, np.nextafter(nearest, np.float32(-np.inf)), nearest)
