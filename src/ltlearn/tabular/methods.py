"""The methods that are one learner behind a sampler, and fitting any method on rows of a table."""

import logging
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
from sklearn.base import clone
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils import get_tags

from ltlearn.errors import UserError
from ltlearn.tabular.estimators.members import seeded_clone, takes_codes, with_categories
from ltlearn.tabular.estimators.smote_boost import SMOTEBoostClassifier
from ltlearn.tabular.model import Fitted
from ltlearn.tabular.preparation import Preparation
from ltlearn.tabular.schema import Schema, categorical_features
from ltlearn.tabular.scoring.conversion import to_scorer
from ltlearn.tabular.table import Table

log = logging.getLogger(__name__)


def no_resampling(estimator: Any) -> Any:
    return estimator


def resampled(estimator: Any, sampler: Any) -> Any:
    from imblearn.pipeline import Pipeline

    return Pipeline([("sampler", sampler), ("learner", estimator)])


def fit_method(make_method: Any, learner: Any, table: Table, rows: np.ndarray, seed: int) -> Fitted:
    """`make_method(estimator=...)` gives the unfitted method. Nothing outside `rows` is looked at."""
    schema, labels = table.schema(rows), table.labels[rows]
    matrix = table.matrix(schema, rows)
    method, preparation = prepare_method(make_method, learner, schema, matrix, seed)
    matrix = preparation.transform(matrix) if preparation else matrix
    with explaining_failure(np.bincount(labels)):
        method = _fit(method, matrix, labels)
    return Fitted(schema, preparation, to_scorer(method, len(table.classes)), getattr(method, "hardness_bins_", ()))


def prepare_method(
    make_method: Any, learner: Any, schema: Schema, matrix: np.ndarray, seed: int
) -> tuple[Any, Preparation | None]:
    """The seeded method, and what its rows need first."""
    categorical = categorical_features(schema.columns)
    method, preparation = make_method(estimator=learner), None
    if _measures_distances(method) or not takes_codes(learner):
        preparation = Preparation.standardising(matrix, categorical)
    elif not get_tags(learner).input_tags.allow_nan:
        preparation = Preparation.imputing(matrix)
    else:
        method = make_method(estimator=with_categories(learner, categorical))
    return seeded_clone(method, np.random.default_rng(seed)), preparation


@contextmanager
def explaining_failure(class_counts: np.ndarray) -> Iterator[None]:
    try:
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning), np.errstate(all="ignore"):
            yield
    except UserError:
        raise
    except Exception as error:  # each library has its own type for a setting or data that it refuses
        if isinstance(error, MemoryError | ValueError | RuntimeError | TypeError) or "LightGBM" in type(error).__name__:
            raise UserError(
                f"Training on {class_counts.sum():,} rows, {class_counts.min():,} of the rarest class, failed: "
                f"{str(error).strip().splitlines()[0].rstrip('.')}. Check the method and learner settings."
            ) from error
        raise


def _measures_distances(method: Any) -> bool:
    sampler = getattr(method, "named_steps", {}).get("sampler")
    return isinstance(method, SMOTEBoostClassifier) or (sampler is not None and bool(_neighbour_settings(sampler)))


def _neighbour_settings(sampler: Any) -> dict[str, int]:
    return {name: value for name, value in sampler.get_params(deep=False).items() if name.endswith("_neighbors")}


def _fit(method: Any, matrix: np.ndarray, labels: np.ndarray) -> Any:
    sampler = getattr(method, "named_steps", {}).get("sampler")
    if sampler is None:
        return method.fit(matrix, labels)
    # A tiny class has fewer neighbours to offer than the usual five.
    most = max(int(np.bincount(labels).min()) - 1, 1)
    sampler.set_params(**{name: min(value, most) for name, value in _neighbour_settings(sampler).items()})
    try:
        return method.fit(matrix, labels)
    except (RuntimeError, ValueError) as error:
        if type(sampler).__name__ != "ADASYN" or not str(error).startswith(("Not any neig", "No samples will be")):
            raise
    log.warning("ADASYN finds no rare row that needs new neighbours, so it adds none.")
    return clone(method[-1]).fit(matrix, labels)
