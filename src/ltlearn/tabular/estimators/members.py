"""Making and fitting one member of an ensemble."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from lightgbm import LGBMClassifier
from sklearn.base import clone
from sklearn.utils.validation import has_fit_parameter

from ltlearn.tabular.scoring.conversion import is_tree_model


def seeded_clone(estimator: Any, rng: np.random.Generator) -> Any:
    """Nested estimators are seeded too."""
    names = sorted(name for name in estimator.get_params() if name.rpartition("__")[2] == "random_state")
    return clone(estimator).set_params(**{name: int(rng.integers(2**31 - 1)) for name in names})


def takes_codes(estimator: Any) -> bool:
    """Whether it does well on unscaled numbers and category codes."""
    return is_tree_model(estimator) or "categorical_features" in estimator.get_params(deep=False)


def with_categories(estimator: Any, columns: Sequence[int]) -> Any:
    """Tell an estimator that can use the fact which columns hold category codes."""
    if len(columns) and isinstance(estimator, LGBMClassifier):
        # The one alias of `categorical_feature` that LightGBM takes from the constructor without a warning.
        return clone(estimator).set_params(categorical_column=list(columns))
    if len(columns) and "categorical_features" in estimator.get_params(deep=False):
        return clone(estimator).set_params(categorical_features=list(columns))
    return estimator


def take_rows(rows: Any, indices: np.ndarray) -> Any:
    return getattr(rows, "iloc", rows)[indices]


def fit_member(member: Any, rows: Any, labels: np.ndarray, weights: np.ndarray | None, rng: np.random.Generator) -> Any:
    """A member that takes no weights gets rows drawn in proportion to them, and some of every class."""
    if weights is None:
        return member.fit(rows, labels)
    if has_fit_parameter(member, "sample_weight"):
        return member.fit(rows, labels, sample_weight=weights)
    # Systematic resampling: equal weights give every row exactly once.
    copies = np.diff(np.floor(np.cumsum(weights) * (len(labels) / weights.sum()) + rng.random()), prepend=0).astype(int)
    copies[~np.isin(labels, labels[copies > 0])] = 1
    drawn = np.repeat(np.arange(len(labels)), copies)
    return member.fit(take_rows(rows, drawn), labels[drawn])
