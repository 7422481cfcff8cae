"""What the ensembles share: their members, and the choice between fast and plain scoring."""

from abc import abstractmethod
from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.pipeline import Pipeline
from sklearn.utils import Tags, get_tags

from ltlearn.errors import check_integer
from ltlearn.tabular.estimators.base import ScoredClassifier
from ltlearn.tabular.estimators.blend import BlendClassifier
from ltlearn.tabular.estimators.members import fit_member, seeded_clone, take_rows, takes_codes, with_categories
from ltlearn.tabular.preparation import Preparation
from ltlearn.tabular.scoring.conversion import to_scorer
from ltlearn.tabular.scoring.scorers import Plain, Scorer, mean_of, score_in_chunks


@dataclass(frozen=True)
class Training:
    """One call of `fit`."""

    rows: Any
    labels: np.ndarray
    weights: np.ndarray | None
    rng: np.random.Generator

    def rows_by_class(self) -> list[np.ndarray]:
        return [np.flatnonzero(self.labels == label) for label in range(self.labels.max() + 1)]

    def subset(self, indices: np.ndarray) -> Training:
        weights = None if self.weights is None else self.weights[indices]
        return Training(take_rows(self.rows, indices), self.labels[indices], weights, self.rng)


class Ensemble(ScoredClassifier):
    """A weighted mean of clones of `estimator`, which are fitted on class numbers.

    A `Pipeline` as the member gets a DataFrame as it is. Other members get numbers: trees get category codes, and the
    rest get standardised columns and indicators when there are categories.
    """

    estimator: Any
    n_estimators: int
    n_jobs: int | None
    estimator_: Any
    _preparation: Preparation | None

    @abstractmethod
    def _fit_members(self, training: Training) -> None:
        """Call `_add_member` for each."""

    def to_scorer(self) -> Scorer:
        return self._scorer

    def _fit(self, rows: Any, labels: np.ndarray, weights: np.ndarray | None, rng: np.random.Generator) -> None:
        self._start()
        if self.categories_ and self._takes_codes():
            self.estimator_ = with_categories(self.estimator_, list(self.categories_))
        elif self.categories_:
            self._preparation = Preparation.standardising(rows, list(self.categories_))
            rows = self._preparation.transform(rows)
        self._fit_members(Training(rows, labels, weights, rng))
        self._finish()

    def _start(self) -> None:
        check_integer("n_estimators", self.n_estimators, at_least=1)
        self.estimator_ = self._member()
        self._preparation = None
        self.estimators_: list[Any] = []
        self.estimator_weights_: list[float] = []
        self._member_scorers: list[Scorer] = []

    def _finish(self) -> None:
        self._scorer = mean_of(self._member_scorers, self.estimator_weights_)
        del self._member_scorers

    def _fit_member(self, sample: Training) -> tuple[Any, Scorer]:
        member = seeded_clone(self.estimator_, sample.rng)
        fit_member(member, sample.rows, sample.labels, sample.weights, sample.rng)
        return member, to_scorer(member, len(self.classes_))

    def _add_member(self, member: Any, scorer: Scorer, weight: float = 1.0) -> None:
        self.estimators_.append(member)
        self._member_scorers.append(scorer)
        self.estimator_weights_.append(weight)

    def _member_scores(self, member: Any, scorer: Scorer, rows: Any) -> np.ndarray:
        return score_in_chunks(self._suiting(member, scorer, rows), rows, self.n_jobs)

    def _suiting(self, member: Any, scorer: Scorer, rows: Any) -> Scorer:
        return scorer if isinstance(rows, np.ndarray) else Plain(member, len(self.classes_))

    def _scores(self, rows: Any) -> np.ndarray:
        if self._preparation:
            rows = self._preparation.transform(rows)
        scorer = self._scorer
        if not isinstance(rows, np.ndarray):
            scorer = mean_of(
                [Plain(member, len(self.classes_)) for member in self.estimators_], self.estimator_weights_
            )
        return score_in_chunks(scorer, rows, self.n_jobs)

    def _member(self) -> Any:
        return BlendClassifier() if self.estimator is None else self.estimator

    def _takes_codes(self) -> bool:
        return takes_codes(self._member())

    def _keeps_frames(self) -> bool:
        return isinstance(self.estimator, Pipeline)

    def __sklearn_tags__(self) -> Tags:
        tags, of_member = super().__sklearn_tags__(), get_tags(self._member()).input_tags
        tags.input_tags.sparse = of_member.sparse
        # A pipeline's tags do not tell whether one of its steps imputes.
        tags.input_tags.allow_nan = of_member.allow_nan or isinstance(self.estimator, Pipeline)
        return tags
