"""Self-paced Ensemble (Liu et al., ICDE 2020, Algorithm 1)."""

import math
from collections.abc import Sequence
from typing import Any, Self

import numpy as np

from ltlearn.errors import check_choice, check_flag, check_integer, check_number
from ltlearn.tabular.estimators.blend import BlendClassifier
from ltlearn.tabular.estimators.ensemble import Ensemble, Training
from ltlearn.tabular.estimators.hardness import HARDNESS, Bins, Hardness, self_paced_draw
from ltlearn.tabular.estimators.members import take_rows
from ltlearn.tabular.estimators.spread import Part, Spread, split_among_parts
from ltlearn.tabular.scoring.scorers import Scorer, score_in_chunks

Totals = dict[int, np.ndarray]  # for each under-sampled class, its rows' scores summed over the members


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
        Whether a bin below its quota repeats its rows, or the other bins make up for it. None is True.
    bin_range : {"observed", "unit"}, default="observed"
        The paper's bins span [0, 1]; the authors' code spans the observed hardness.
    keep_first : bool, default=True
        The paper discards the member that is fitted on a random draw; the authors' code keeps it.
    bootstrap : bool, default=False
        The paper gives each member the whole rare class; the authors' code gives it a bootstrap sample.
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
        bootstrap: bool = False,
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
        self.bootstrap = bootstrap
        self.random_state = random_state
        self.n_jobs = n_jobs

    def fit_parts(self, parts: Spread, n_classes: int) -> Self:
        """As `fit`, on a `Part` of dense rows for each piece of a table. The labels are class numbers."""
        self.classes_, self.categories_ = np.arange(n_classes), {}
        self._start()
        self._fit_on(parts, self._generator())
        self._finish()
        return self

    def _fit_members(self, training: Training) -> None:
        whole = Part.of(training.rows, training.labels, training.weights, len(self.classes_))
        self._fit_on(Spread([whole]), training.rng)

    def _fit_on(self, parts: Spread, rng: np.random.Generator) -> None:
        k_bins, ratio, repeats = self._checked_settings()
        part_counts = np.array(parts.map(Part.class_counts).gather())
        counts = part_counts.sum(0)
        size = round(ratio * counts.min())
        larger = np.flatnonzero(counts > size).tolist()
        rounds = self.n_estimators + (not self.keep_first)
        totals = Spread({} for _ in parts)
        self.hardness_bins_: list[dict[str, Any]] = []

        for done in range(rounds):
            drawn = []
            for label, count in enumerate(counts):
                if done and label in larger:
                    alpha = math.tan(done * math.pi / (2 * (rounds - 1)))  # 1.6e16 at the end: equal quotas
                    hardness = totals.map(
                        _hardness, label=label, members=done, n_classes=len(counts), measure=self.hardness
                    )
                    places, bins = self_paced_draw(
                        hardness, size, k_bins, alpha, self.bin_range == "unit", repeats, rng
                    )
                    self._record(bins, {"member": done, "class": self.classes_[label], "alpha": alpha})
                else:
                    places = split_among_parts(self._random_draw(count, size, rng), part_counts[:, label])
                drawn.append(places)
            sample = _joined(parts.map(_sample, zip(*drawn, strict=True)).gather(), rng)
            member, scorer = self._fit_member(sample)
            if done or self.keep_first:
                self._add_member(member, scorer)
            if larger and done < rounds - 1:
                scorer = self._suiting(member, scorer, sample.rows)
                totals = parts.map(_with_scores, totals, scorer=scorer, labels=larger, n_jobs=self.n_jobs)

    def _random_draw(self, count: int, size: int, rng: np.random.Generator) -> np.ndarray:
        if count > size:
            return rng.choice(count, size, replace=False)
        return rng.choice(count, count) if self.bootstrap else np.arange(count)

    def _record(self, bins: Bins, draw: dict[str, Any]) -> None:
        for number, entries in enumerate(zip(*(column.tolist() for column in bins), strict=True)):
            self.hardness_bins_.append(draw | {"bin": number} | dict(zip(bins._fields, entries, strict=True)))

    def _checked_settings(self) -> tuple[int, float, bool]:
        """Gives `k_bins`, `majority_ratio` and `repeat_rows`."""
        check_choice("bin_range", self.bin_range, ("observed", "unit"))
        check_flag("keep_first", self.keep_first)
        check_flag("bootstrap", self.bootstrap)
        if not callable(self.hardness):
            check_choice("hardness", self.hardness, HARDNESS)
        k_bins, ratio = (5, 2) if isinstance(self._member(), BlendClassifier) else (20, 1)
        return (
            check_integer("k_bins", k_bins if self.k_bins is None else self.k_bins, at_least=1),
            check_number("majority_ratio", ratio if self.majority_ratio is None else self.majority_ratio, at_least=1),
            check_flag("repeat_rows", self.repeat_rows is None or self.repeat_rows),
        )


def _with_scores(part: Part, totals: Totals, scorer: Scorer, labels: list[int], n_jobs: int | None) -> Totals:
    scores = score_in_chunks(scorer, part.distinct, n_jobs) if len(part.labels) else np.empty((1, 0))
    added = {
        label: scores[min(label, len(scores) - 1)][part.distinct_by_class[label]].astype(float, copy=False)
        for label in labels
    }
    for label, total in totals.items():
        added[label] += total
    return added


def _hardness(totals: Totals, label: int, members: int, n_classes: int, measure: str | Hardness) -> np.ndarray:
    scores = totals[label] / members
    if n_classes == 2 and label == 0:
        np.subtract(1, scores, out=scores)
    if not callable(measure):
        return HARDNESS[measure](scores)
    hardness = np.asarray(measure(scores.clip(0, 1)), float)
    if hardness.shape != scores.shape or not np.isfinite(hardness).all() or (hardness < 0).any():
        raise ValueError("hardness must give one finite, non-negative number for each probability.")
    return hardness


def _sample(part: Part, within_classes: Sequence[np.ndarray]) -> tuple[Any, np.ndarray, np.ndarray | None]:
    rows = np.sort(np.concatenate([own[places] for own, places in zip(part.by_class, within_classes, strict=True)]))
    return take_rows(part.rows, rows), part.labels[rows], None if part.weights is None else part.weights[rows]


def _joined(samples: list[Any], rng: np.random.Generator) -> Training:
    if len(samples) == 1:  # which may be sparse, or a DataFrame
        rows, labels, weights = samples[0]
    else:
        rows, labels, weights = (None if of[0] is None else np.concatenate(of) for of in zip(*samples, strict=True))
    return Training(rows, labels, weights, rng)
