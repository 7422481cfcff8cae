"""Self-paced Ensemble (Liu et al., ICDE 2020, Algorithm 1)."""

import math
from typing import Any

import numpy as np

from ltlearn.errors import check_choice, check_flag, check_integer, check_number
from ltlearn.tabular.estimators.blend import BlendClassifier
from ltlearn.tabular.estimators.ensemble import Ensemble, Training
from ltlearn.tabular.estimators.hardness import HARDNESS, Hardness, self_paced_draw
from ltlearn.tabular.scoring.copies import distinct_rows


class SelfPacedEnsembleClassifier(Ensemble):
    """Each member sees the whole rarest class, and rows of the others drawn by how hard the ensemble finds them.

    Parameters
    ----------
    estimator : classifier, default=None
        The member; None is `BlendClassifier()`. Trees, forests, AdaBoost and LightGBM are scored by a compiled kernel.
    n_estimators : int, default=10
    k_bins : int, default=None
        The number of hardness bins. None is the paper's 20, or 5 with a `BlendClassifier`.
    hardness : {"absolute", "squared", "cross_entropy"} or callable, default="absolute"
        A callable maps the probabilities of the rows' true class to one non-negative number per row.
    majority_ratio : float, default=None
        Rows drawn from each larger class, per row of the rarest. None is the paper's 1, or 2 with a `BlendClassifier`.
    repeat_rows : bool, default=None
        Whether a bin below its quota repeats its rows, or the other bins make up for it. None is True, or False with
        a `BlendClassifier`.
    bin_range : {"observed", "unit"}, default="observed"
        The paper's bins span [0, 1]; the authors' code spans the observed hardness.
    keep_first : bool, default=True
        The paper discards the member that is fitted on a random draw; the authors' code keeps it.
    random_state : int, RandomState or None, default=None
    n_jobs : int or None, default=-1
        Threads for scoring; -1 is one for each core. The result does not depend on it.

    Attributes
    ----------
    estimators_ : list of classifiers
        The members, which are fitted on positions in `classes_`.
    hardness_bins_ : list of dict
        For each draw and bin: its edges, and the count and summed hardness of its rows and of those drawn.

    Examples
    --------
    >>> from sklearn.datasets import make_classification
    >>> X, y = make_classification(1000, weights=[0.95], random_state=0)
    >>> SelfPacedEnsembleClassifier(n_estimators=3, random_state=0).fit(X, y).predict_proba(X).shape
    (1000, 2)
    """

    def __init__(
        self,
        estimator: Any = None,
        n_estimators: int = 10,
        *,
        k_bins: int | None = None,
        hardness: str | Hardness = "absolute",
        majority_ratio: float | None = None,
        repeat_rows: bool | None = None,
        bin_range: str = "observed",
        keep_first: bool = True,
        random_state: Any = None,
        n_jobs: int | None = -1,
    ) -> None:
        self.estimator = estimator
        self.n_estimators = n_estimators
        self.k_bins = k_bins
        self.hardness = hardness
        self.majority_ratio = majority_ratio
        self.repeat_rows = repeat_rows
        self.bin_range = bin_range
        self.keep_first = keep_first
        self.random_state = random_state
        self.n_jobs = n_jobs

    def _fit_members(self, training: Training) -> None:
        k_bins, ratio, repeats = self._checked_settings()
        classes, rng = training.rows_by_class(), training.rng
        size = round(ratio * min(map(len, classes)))
        whole = [rows for rows in classes if len(rows) <= size]
        larger = {label: rows for label, rows in enumerate(classes) if len(rows) > size}
        rounds = self.n_estimators + (not self.keep_first)
        distinct, place = distinct_rows(training.rows)
        scored = larger if isinstance(place, slice) else {label: place[rows] for label, rows in larger.items()}
        totals = np.zeros((1 if len(classes) == 2 else len(classes), distinct.shape[0]))
        self.hardness_bins_: list[dict[str, Any]] = []

        for done in range(rounds):
            drawn = []
            for label, rows in larger.items():
                if done == 0:
                    drawn.append(rng.choice(rows, size, replace=False))
                    continue
                alpha = math.tan(done * math.pi / (2 * (rounds - 1)))  # 1.6e16 at the end: equal quotas
                hardness = self._hardness(totals[min(label, len(totals) - 1)][scored[label]] / done, label)
                places, bins = self_paced_draw(hardness, size, k_bins, alpha, self.bin_range == "unit", repeats, rng)
                drawn.append(rows[places])
                draw = {"member": done, "class": self.classes_[label], "alpha": alpha}
                for number, entries in enumerate(zip(*(column.tolist() for column in bins), strict=True)):
                    self.hardness_bins_.append(draw | {"bin": number} | dict(zip(bins._fields, entries, strict=True)))
            member, scorer = self._fit_member(training.subset(np.sort(np.concatenate([*whole, *drawn]))))
            if done or self.keep_first:
                self._add_member(member, scorer)
            if larger and done < rounds - 1:
                totals += self._member_scores(member, scorer, distinct)

    def _hardness(self, scores: np.ndarray, label: int) -> np.ndarray:
        if len(self.classes_) == 2 and label == 0:
            np.subtract(1, scores, out=scores)
        if not callable(self.hardness):
            return HARDNESS[self.hardness](scores)
        hardness = np.asarray(self.hardness(scores.clip(0, 1)), float)
        if hardness.shape != scores.shape or not np.isfinite(hardness).all() or hardness.min() < 0:
            raise ValueError("hardness must give one finite, non-negative number for each probability.")
        return hardness

    def _checked_settings(self) -> tuple[int, float, bool]:
        """Gives `k_bins`, `majority_ratio` and `repeat_rows`."""
        check_choice("bin_range", self.bin_range, ("observed", "unit"))
        check_flag("keep_first", self.keep_first)
        if not callable(self.hardness):
            check_choice("hardness", self.hardness, HARDNESS)
        k_bins, ratio, repeats = (5, 2, False) if isinstance(self._member(), BlendClassifier) else (20, 1, True)
        return (
            check_integer("k_bins", k_bins if self.k_bins is None else self.k_bins, at_least=1),
            check_number("majority_ratio", ratio if self.majority_ratio is None else self.majority_ratio, at_least=1),
            check_flag("repeat_rows", repeats if self.repeat_rows is None else self.repeat_rows),
        )
