"""BalanceCascade (Liu, Wu and Zhou 2009)."""

from typing import Any

import numpy as np

from ltlearn.tabular.estimators.ensemble import Ensemble, Training
from ltlearn.tabular.estimators.members import take_rows
from ltlearn.tabular.scoring.scorers import as_probabilities


class BalanceCascadeClassifier(Ensemble):
    """Each member sees a balanced draw from a pool, which then loses the rows that the ensemble finds easiest.

    Every class's pool shrinks by a constant factor, to the size of the rarest class for the last member.
    """

    def __init__(
        self, estimator: Any = None, n_estimators: int = 10, *, random_state: Any = None, n_jobs: int | None = -1
    ) -> None:
        self.estimator = estimator
        self.n_estimators = n_estimators
        self.random_state = random_state
        self.n_jobs = n_jobs

    def _fit_members(self, training: Training) -> None:
        pools = [training.rng.permutation(rows) for rows in training.rows_by_class()]  # so that ties fall at random
        sizes = [len(pool) for pool in pools]
        rarest, ease = min(sizes), np.zeros(len(training.labels))
        for done in range(1, self.n_estimators + 1):
            drawn = np.concatenate([training.rng.choice(pool, rarest, replace=False) for pool in pools])
            member, scorer = self._fit_member(training.subset(np.sort(drawn)))
            self._add_member(member, scorer)
            for label, pool in enumerate(pools):
                if len(pool) > rarest and done < self.n_estimators:
                    scores = self._member_scores(member, scorer, take_rows(training.rows, pool))
                    ease[pool] += as_probabilities(scores)[:, label]
                    kept = round(sizes[label] * (rarest / sizes[label]) ** (done / (self.n_estimators - 1)))
                    pools[label] = pool[np.argsort(ease[pool], kind="stable")[:kept]]
