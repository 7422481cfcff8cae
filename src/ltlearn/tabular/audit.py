"""What makes test figures too good: a column that gives the target away, and test rows seen in training."""

import numpy as np
from sklearn.tree import DecisionTreeClassifier

from ltlearn.tabular.schema import feature_columns
from ltlearn.tabular.table import Table

SAMPLE_PER_CLASS = 4_000
# A column gives a class away if it finds this share of its rows, and of the other rows, in rows it was not fitted on.
RECALL, SPECIFICITY = 0.95, 0.999


def revealing_columns(table: Table, rows: np.ndarray, rare: int | np.integer) -> list[str]:
    """Those that tell the rarest class from the rest by themselves, be it only by being empty."""
    rng = np.random.default_rng(0)
    is_rare = table.labels[rows] == rare
    sides = [rng.permutation(rows[side])[:SAMPLE_PER_CLASS] for side in (is_rare, ~is_rare)]
    fitting, checking = ([side[half::2] for side in sides] for half in (0, 1))
    if not len(checking[0]):
        return []
    truth = np.repeat([1, 0], list(map(len, fitting)))
    names = []
    for column, feature in zip(feature_columns(table.columns), table.values.T, strict=True):
        tree = DecisionTreeClassifier(max_leaf_nodes=32, random_state=0)
        tree.fit(feature[np.concatenate(fitting), None], truth)
        found, mistaken = (tree.predict(feature[side, None]).mean() if len(side) else 1 for side in checking)
        if found >= RECALL and 1 - mistaken >= SPECIFICITY and column.name not in names:
            names.append(column.name)
    return names


def occurs_in(wanted: np.ndarray, known: np.ndarray) -> np.ndarray:
    """`np.isin`, which would take several times the memory."""
    known = np.sort(known)
    return known[np.searchsorted(known, wanted).clip(max=len(known) - 1)] == wanted
