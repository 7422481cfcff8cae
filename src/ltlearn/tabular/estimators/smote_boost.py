"""SMOTEBoost (Chawla et al. 2003)."""

from typing import Any

import numpy as np
from sklearn.utils import Tags

from ltlearn.errors import check_integer, check_number
from ltlearn.tabular.estimators.ensemble import Ensemble, Training
from ltlearn.tabular.scoring.scorers import as_probabilities


class SMOTEBoostClassifier(Ensemble):
    """AdaBoost.M2 in which each member also sees fresh SMOTE rows. The loss and the weights use the real rows only.

    Each smaller class gains `amount` times its size in new rows a round, but never outgrows the largest.
    """

    def __init__(
        self,
        estimator: Any = None,
        n_estimators: int = 10,
        *,
        amount: float = 1.0,
        k_neighbors: int = 5,
        random_state: Any = None,
        n_jobs: int | None = -1,
    ) -> None:
        self.estimator = estimator
        self.n_estimators = n_estimators
        self.amount = amount
        self.k_neighbors = k_neighbors
        self.random_state = random_state
        self.n_jobs = n_jobs

    def _fit_members(self, training: Training) -> None:
        check_number("amount", self.amount)
        check_integer("k_neighbors", self.k_neighbors, at_least=1)
        labels, each_row = training.labels, np.arange(len(training.labels))
        # One weight for each pair of a row and a wrong class.
        mislabels = (labels[:, None] != np.arange(len(self.classes_))).astype(float)
        if training.weights is not None:
            mislabels *= training.weights[:, None]
        for _ in range(self.n_estimators):
            mislabels /= mislabels.sum()
            member, scorer = self._fit_member(self._with_new_rows(training, mislabels.sum(1) * len(labels)))
            plausibility = as_probabilities(self._member_scores(member, scorer, training.rows))
            margins = (1 + plausibility[each_row, labels][:, None] - plausibility) / 2
            loss = (mislabels * (1 - margins)).sum()
            if loss >= 0.5:  # no better than chance
                if not self.estimators_:
                    self._add_member(member, scorer)
                break
            beta = max(loss, 1e-10) / (1 - loss)
            self._add_member(member, scorer, -np.log(beta))
            mislabels *= beta**margins

    def _with_new_rows(self, training: Training, weights: np.ndarray) -> Training:
        """A new row weighs as much as the average row of its class."""
        from imblearn.over_sampling import SMOTE

        counts = np.bincount(training.labels)
        wanted = np.minimum(np.round(counts * (1 + self.amount)), counts.max()).astype(int)
        growing = {label: wanted[label] for label in np.flatnonzero((wanted > counts) & (counts > 1))}
        rows, labels = training.rows, training.labels
        if growing:
            neighbours = min(self.k_neighbors, counts[list(growing)].min() - 1)
            seed = int(training.rng.integers(2**31 - 1))
            smote = SMOTE(sampling_strategy=growing, k_neighbors=neighbours, random_state=seed)
            rows, labels = smote.fit_resample(rows, labels)
        class_means = np.bincount(training.labels, weights) / counts
        return Training(rows, labels, np.concatenate([weights, class_means[labels[len(weights) :]]]), training.rng)

    def _takes_codes(self) -> bool:
        return False  # SMOTE would interpolate between them

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = False
        return tags
