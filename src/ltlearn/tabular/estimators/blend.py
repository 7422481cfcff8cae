"""The default member: three small learners that err in different places."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from lightgbm import LGBMClassifier
from scipy import sparse
from sklearn.ensemble import ExtraTreesClassifier
from sklearn.utils import Tags

from ltlearn.errors import check_integer
from ltlearn.tabular.estimators.base import ScoredClassifier
from ltlearn.tabular.estimators.kernel_logistic import fit_kernel_logistic
from ltlearn.tabular.estimators.members import seeded_clone, with_categories
from ltlearn.tabular.scoring.conversion import to_scorer
from ltlearn.tabular.scoring.scorers import LogOddsMean, Scorer, one_blas_thread, score_in_chunks

DOUBT = 0.002
# Up to this many rare rows, a linear model steadies the kernel and the forest counts half. With more, both fade.
SCARCE_ROWS = 200
# Full-grown trees and the kernel see at most this many rows of a class, which bounds their size and time.
MAX_ROWS_PER_CLASS = 20_000
MAX_SPARSE_COLUMNS = 2_000


class BlendClassifier(ScoredClassifier):
    """Weighs the log-odds of boosted trees, extremely randomised trees and a kernel logistic regression.

    It takes unscaled numbers, NaN, and category codes in the columns `categorical_features`. Of a sparse matrix it
    uses the 2,000 fullest columns.
    """

    def __init__(
        self,
        *,
        boosting_rounds: int = 30,
        n_trees: int = 10,
        n_centres: int = 128,
        categorical_features: Sequence[int] | None = None,
        random_state: Any = None,
    ) -> None:
        self.boosting_rounds = boosting_rounds
        self.n_trees = n_trees
        self.n_centres = n_centres
        self.categorical_features = categorical_features
        self.random_state = random_state

    def to_scorer(self) -> Scorer:
        return self._scorer if self._columns is None else self

    def scores(self, rows: Any) -> np.ndarray:
        return self._scorer.scores(self._dense(rows))

    def _scores(self, rows: Any) -> np.ndarray:
        return score_in_chunks(self, rows)

    def _fit(self, rows: Any, labels: np.ndarray, weights: np.ndarray | None, rng: np.random.Generator) -> None:
        for name in ("boosting_rounds", "n_trees", "n_centres"):
            check_integer(name, getattr(self, name), at_least=1)
        self._columns = None
        if sparse.issparse(rows) and rows.shape[1] > MAX_SPARSE_COLUMNS:
            filled = np.bincount(rows.indices, minlength=rows.shape[1])
            self._columns = np.sort(np.argsort(-filled, kind="stable")[:MAX_SPARSE_COLUMNS])
        rows = self._dense(rows)
        categorical = list(self.categories_ if self.categorical_features is None else self.categorical_features)
        weights = np.ones(len(labels)) if weights is None else weights / weights.mean()

        boosted = LGBMClassifier(
            n_estimators=self.boosting_rounds,
            learning_rate=0.2,
            num_leaves=16,
            min_child_samples=5,
            colsample_bytree=0.6,
            extra_trees=True,
            max_bin=63,
            min_data_per_group=5,
            force_col_wise=True,
            n_jobs=1,  # on so few rows, threads cost more than they save
            verbose=-1,
        )
        boosted = seeded_clone(with_categories(boosted, categorical), rng).fit(rows, labels, sample_weight=weights)

        counts = np.bincount(labels)
        if counts.max() > MAX_ROWS_PER_CLASS:
            chances = np.minimum(MAX_ROWS_PER_CLASS / counts, 1)[labels]
            kept = rng.random(len(labels)) < chances
            rows, labels, weights = rows[kept], labels[kept], (weights / chances)[kept]
        forest = seeded_clone(ExtraTreesClassifier(self.n_trees, criterion="entropy"), rng).fit(rows, labels, weights)
        scarcity = min(1, SCARCE_ROWS / counts.min())
        with one_blas_thread():  # NumPy's and SciPy's pools would spin against each other, at twice the time
            kernel = fit_kernel_logistic(
                rows, labels, weights, categorical, forest.feature_importances_, self.n_centres, scarcity, rng
            )
        parts = [to_scorer(boosted, len(counts)), to_scorer(forest, len(counts)), kernel]
        shares = np.array([1, 1 - scarcity / 2, 1])
        self._scorer = LogOddsMean(parts, DOUBT, shares / shares.sum())

    def _dense(self, rows: Any) -> np.ndarray:
        rows = rows if self._columns is None else rows[:, self._columns]
        return np.asarray(rows.toarray() if sparse.issparse(rows) else rows, np.float32)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.sparse = True
        return tags
