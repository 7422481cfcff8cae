"""LightGBM's text model as a `Forest`."""

import re

import numpy as np

from ltlearn.tabular.scoring.forest import Forest

# LightGBM reads anything this close to zero as zero.
_ZERO = float(np.float32(1e-35))
# A node's `decision_type` holds two flags, then which values count as missing.
_CATEGORICAL, _DEFAULT_LEFT = 1, 2
_ZERO_IS_MISSING, _NAN_IS_MISSING = 1, 2


def read_booster(text: str) -> Forest | None:
    """None for a model whose logits are not a plain sum of constant leaves."""
    header, *trees = (
        dict(re.findall(r"^(\w+)=?(.*)$", section, re.MULTILINE))
        for section in text.partition("\nend of trees")[0].split("\nTree=")
    )
    is_standard = re.fullmatch(r"binary sigmoid:1|multiclass num_class:([3-9]|\d\d+)", header.get("objective", ""))
    if not (trees and is_standard) or "average_output" in header or any(tree["is_linear"] != "0" for tree in trees):
        return None

    def joined(key: str, dtype: type = np.int64) -> np.ndarray:
        return np.array(" ".join(tree.get(key, "") for tree in trees).split(), dtype)

    decision, threshold = joined("decision_type"), joined("threshold", float)
    is_set, missing = decision & _CATEGORICAL > 0, decision >> 2
    if (missing[~is_set] == _ZERO_IS_MISSING).any():
        return None

    # All trees' inner nodes come first, then all their leaves. LightGBM writes leaf i as ~i.
    leaves = joined("num_leaves")
    inner = leaves - 1
    first_inner, first_leaf = np.cumsum(inner) - inner, inner.sum() + np.cumsum(leaves) - leaves
    left, right = (
        np.where(child >= 0, np.repeat(first_inner, inner) + child, np.repeat(first_leaf, inner) + ~child)
        for child in (joined("left_child"), joined("right_child"))
    )

    # The category sets are bits in 32-bit words, in the order of their nodes.
    words = [np.diff(np.array(tree.get("cat_boundaries", "0").split(), int)) for tree in trees]
    set_size = np.zeros(len(decision), int)
    set_size[is_set] = 32 * np.concatenate(words)

    missing_left = np.where(missing == _NAN_IS_MISSING, decision & _DEFAULT_LEFT > 0, threshold >= 0)
    beside_zero = np.where(threshold < 0, np.nextafter(-_ZERO, -1), _ZERO)

    def with_leaves(of_inner: np.ndarray, filler: int = 0) -> np.ndarray:
        return np.concatenate([of_inner, np.full(leaves.sum(), filler)])

    return Forest(
        roots=np.where(inner > 0, first_inner, first_leaf),
        outputs=np.arange(len(trees)) % int(header["num_tree_per_iteration"]),
        feature=with_leaves(joined("split_feature")),
        threshold=with_leaves(np.where(abs(threshold) <= _ZERO, beside_zero, threshold)),
        left=with_leaves(left, -1),
        right=with_leaves(right, -1),
        missing_left=with_leaves(missing_left),
        set_start=with_leaves(np.cumsum(set_size) - set_size),
        set_size=with_leaves(set_size),
        in_set=np.unpackbits(joined("cat_threshold").astype("<u4").view(np.uint8), bitorder="little"),
        values=np.concatenate([np.zeros(inner.sum()), joined("leaf_value", float)])[None],
    )
