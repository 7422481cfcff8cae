"""What the classifiers share: checking their input, and predicting through a scorer."""

from abc import ABC, abstractmethod
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import check_array, check_consistent_length, check_random_state, column_or_1d
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from ltlearn.tabular.estimators.members import take_rows
from ltlearn.tabular.scoring.scorers import Scorer, as_probabilities, score_in_chunks


class ScoredClassifier(ClassifierMixin, BaseEstimator, ABC):
    """A subclass fits on class numbers and gives the scorer that predicts for it.

    A DataFrame's text and category columns become codes; a category that training did not see counts as missing.
    """

    random_state: Any

    @abstractmethod
    def _fit(self, rows: Any, labels: np.ndarray, weights: np.ndarray | None, rng: np.random.Generator) -> None: ...

    @abstractmethod
    def to_scorer(self) -> Scorer:
        """The fitted model for dense rows of floats, in the form that is scored quickly and saved."""

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Rows of weight zero are left out. `y` holds labels of any one type."""
        rows = self._rows(X, reset=True)
        if y is None:
            raise ValueError(f"{type(self).__name__} requires y to be passed, but the target y is None.")
        y = column_or_1d(y, warn=True)
        check_consistent_length(rows, y)
        weights = None if sample_weight is None else _checked_weights(sample_weight, len(y))
        if weights is not None and not weights.all():
            kept = np.flatnonzero(weights)
            rows, y, weights = take_rows(rows, kept), y[kept], weights[kept]
        self.classes_, labels = _number_classes(y)
        self._fit(rows, labels, weights, self._generator())
        return self

    def predict_proba(self, X: Any) -> np.ndarray:
        """(rows, classes), in the order of `classes_`. Resampling inflates the rare classes' probabilities."""
        check_is_fitted(self)
        return as_probabilities(self._scores(self._rows(X, reset=False))).clip(0, 1)

    def predict(self, X: Any) -> np.ndarray:
        most_likely = self.predict_proba(X).argmax(1)
        return self.classes_[most_likely]

    def _generator(self) -> np.random.Generator:
        return np.random.default_rng(check_random_state(self.random_state).randint(2**31 - 1))

    def _scores(self, rows: Any) -> np.ndarray:
        return score_in_chunks(self.to_scorer(), rows)

    def _keeps_frames(self) -> bool:
        return False

    def _rows(self, X: Any, reset: bool) -> Any:
        is_frame = isinstance(X, pd.DataFrame)
        if reset:
            self.categories_ = _categories(X) if is_frame and not self._keeps_frames() else {}
        if is_frame and (self._keeps_frames() or self.categories_):
            validate_data(self, X, reset=reset, skip_check_array=True)
            if self._keeps_frames():
                return X
        if self.categories_:
            X = pd.DataFrame(X).copy(deep=False)
            for column, known in self.categories_.items():
                codes = known.get_indexer(X.iloc[:, column])
                X.isetitem(column, np.where(codes < 0, np.nan, codes).astype(np.float32))
        allowed = "allow-nan" if self.categories_ or self.__sklearn_tags__().input_tags.allow_nan else True
        floats = [np.float64, np.float32]
        rows = validate_data(self, X, reset=reset, accept_sparse="csr", dtype=floats, ensure_all_finite=allowed)
        if sparse.issparse(rows) and not self.__sklearn_tags__().input_tags.sparse:
            raise TypeError(f"{type(self).__name__} with this estimator needs dense data, not a sparse matrix.")
        return rows


def _categories(frame: pd.DataFrame) -> dict[int, pd.Index]:
    """By column position. Numbers in a column of objects stay numbers."""
    return {
        position: pd.Categorical(column).categories
        for position, (_, column) in enumerate(frame.items())
        if isinstance(column.dtype, pd.CategoricalDtype)
        or pd.api.types.infer_dtype(column) in ("string", "mixed", "mixed-integer")
    }


def _number_classes(y: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    # Hashing finds the classes in one pass, where sorting millions of labels would outlast the fit.
    first_seen, distinct = pd.factorize(y)
    if first_seen.min() < 0:
        raise ValueError("Input y contains NaN: every row needs a label.")
    distinct = check_array(np.asarray(distinct, y.dtype), ensure_2d=False, dtype=None, input_name="y")
    check_classification_targets(np.repeat(distinct, 3))  # labels that never repeat would draw a warning
    if len(distinct) < 2:
        raise ValueError(f"y holds only one class, {distinct[0]}; a classifier needs at least two.")
    classes, numbers = np.unique(distinct, return_inverse=True)
    return classes, numbers.astype(np.int32)[first_seen]


def _checked_weights(sample_weight: Any, count: int) -> np.ndarray:
    weights = check_array(sample_weight, ensure_2d=False, dtype=np.float64, input_name="sample_weight")
    if weights.shape != (count,):
        raise ValueError(f"sample_weight has shape {weights.shape}, but there are {count} rows.")
    if weights.min() < 0 or not weights.any():
        raise ValueError("sample_weight must not be negative, and the weights must not all be zero.")
    return weights
