"""What a fitted classifier computes.

`scores(rows)` gives probabilities of shape (classes, rows). With two classes it gives only the second one's row.
"""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from functools import cache, cached_property
from typing import Any, Protocol

import numpy as np
from joblib import effective_n_jobs
from scipy.special import softmax
from threadpoolctl import ThreadpoolController

from ltlearn.tabular.preparation import Preparation
from ltlearn.tabular.scoring.forest import Forest

CHUNK_CELLS = 2**20
KERNEL_CHUNK_ROWS = 1024  # keeps the distances in the processor's cache
ROUNDED_DISTANCE = 1e-5


class Scorer(Protocol):
    def scores(self, rows: Any) -> np.ndarray: ...


def score_in_chunks(scorer: Scorer, rows: Any, n_jobs: int | None = None) -> np.ndarray:
    """Keeps the temporary arrays small. The result does not depend on `n_jobs`."""
    count = rows.shape[0]
    step = int(np.clip(CHUNK_CELLS // rows.shape[1], 1024, 2**15))
    if count <= step:
        return scorer.scores(rows)
    by_position = getattr(rows, "iloc", rows)
    starts, threads = range(0, count, step), effective_n_jobs(n_jobs)
    with ThreadPoolExecutor(threads) as pool, one_blas_thread() if threads > 1 else nullcontext():
        each = pool.map if threads > 1 else map
        return np.hstack(list(each(lambda start: scorer.scores(by_position[start : start + step]), starts)))


def one_blas_thread() -> AbstractContextManager[Any]:
    return _libraries().limit(limits=1, user_api="blas")


_libraries = cache(ThreadpoolController)  # finding them takes longer than scoring a small table


def as_probabilities(scores: np.ndarray) -> np.ndarray:
    """(rows, classes), as `predict_proba` gives them."""
    return np.column_stack([1 - scores[0], scores[0]]) if len(scores) == 1 else np.ascontiguousarray(scores.T)


def from_logits(logits: np.ndarray) -> np.ndarray:
    if logits.shape[-2] > 1:
        return softmax(logits, axis=-2)
    with np.errstate(over="ignore"):
        return 1 / (1 + np.exp(-logits))


@dataclass(frozen=True, eq=False)
class Trees:
    """A weighted mean of tree models. Each owns an equal run of the forest's sums."""

    forest: Forest
    weights: np.ndarray
    sums_are_logits: bool
    as_float32: bool

    def scores(self, rows: np.ndarray) -> np.ndarray:
        sums = self.forest.sums(rows, self.as_float32).reshape(len(self.weights), -1, len(rows))
        each = from_logits(sums) if self.sums_are_logits else sums
        return each[0] if len(each) == 1 else np.einsum("m,mcr->cr", self.weights, each)


@dataclass(frozen=True, eq=False)
class KernelLogistic:
    """Logits that are linear in the prepared and projected row z, and in a kernel for each centre.

    With d = gamma |z - centre|^2, Laplace's kernel is exp(-sqrt d). Models of table format 1 have Gauss's, exp(-d).
    """

    preparation: Preparation
    centres: np.ndarray
    gamma: float
    kernel_weights: np.ndarray
    linear_weights: np.ndarray
    intercept: np.ndarray
    projection: np.ndarray
    is_laplacian: bool = False

    def scores(self, rows: np.ndarray) -> np.ndarray:
        logits = np.empty((len(self.intercept), len(rows)))
        scaled_centres, centre_terms = self._centre_terms
        for start in range(0, len(rows), KERNEL_CHUNK_ROWS):
            chunk = slice(start, start + KERNEL_CHUNK_ROWS)
            prepared = self.projection @ self.preparation.transform(rows[chunk]).T
            exponents = scaled_centres @ prepared
            exponents -= centre_terms
            exponents -= self.gamma * np.einsum("fr,fr->r", prepared, prepared)
            if self.is_laplacian:
                # At a centre only rounding is left of d, and the root would magnify it a thousand times.
                np.subtract(-ROUNDED_DISTANCE, exponents, out=exponents)
                np.negative(np.sqrt(np.maximum(exponents, 0, out=exponents), out=exponents), out=exponents)
            logits[:, chunk] = self.kernel_weights @ np.exp(exponents, out=exponents) + self.linear_weights @ prepared
        return from_logits(logits + self.intercept[:, None])

    @cached_property
    def _centre_terms(self) -> tuple[np.ndarray, np.ndarray]:
        return 2 * self.gamma * self.centres, self.gamma * np.square(self.centres).sum(1, keepdims=True)


@dataclass(frozen=True, eq=False)
class Mean:
    parts: Sequence[Scorer]
    weights: np.ndarray

    def scores(self, rows: Any) -> np.ndarray:
        total = self.weights[0] * self.parts[0].scores(rows)
        for weight, part in zip(self.weights[1:], self.parts[1:], strict=True):
            total += weight * part.scores(rows)
        return total


@dataclass(frozen=True, eq=False)
class LogOddsMean:
    """A geometric mean of the parts' probabilities. `doubt` is added to each, so that no part has a veto."""

    parts: Sequence[Scorer]
    doubt: float
    weights: np.ndarray | None = None  # table format 1 has none

    def scores(self, rows: np.ndarray) -> np.ndarray:
        rows = rows.astype(np.float32, copy=False)
        each = np.stack([part.scores(rows) for part in self.parts])
        odds = each + self.doubt
        if each.shape[1] == 1:
            odds /= 1 + self.doubt - each
        weights = np.full(len(each), 1 / len(each)) if self.weights is None else self.weights
        return from_logits(np.einsum("p,pcr->cr", weights, np.log(odds, out=odds)))


@dataclass(frozen=True, eq=False)
class Plain:
    """Any classifier, through its own methods. Its labels are class numbers, of which it may have seen only some."""

    estimator: Any
    n_classes: int

    def scores(self, rows: Any) -> np.ndarray:
        seen = np.asarray(self.estimator.classes_)
        if hasattr(self.estimator, "predict_proba"):
            known = self.estimator.predict_proba(rows).T
        elif hasattr(self.estimator, "decision_function"):
            known = as_probabilities(from_logits(np.atleast_2d(self.estimator.decision_function(rows).T))).T
        else:
            known = seen[:, None] == self.estimator.predict(rows)
        scores = np.zeros((self.n_classes, rows.shape[0]))
        scores[seen.astype(int)] = known[: len(seen)]
        return scores[1:] if self.n_classes == 2 else scores


def mean_of(parts: Sequence[Scorer], weights: Sequence[float] | np.ndarray | None = None) -> Scorer:
    """Tree models of one sort are fused, so that they share one pass over the rows."""
    shares = np.ones(len(parts)) if weights is None else np.asarray(weights, float)
    shares = shares / shares.sum()
    trees = [part for part in parts if isinstance(part, Trees)]
    sorts = {(part.sums_are_logits, part.as_float32, len(part.forest.values)) for part in trees}
    if len(trees) < len(parts) or len(sorts) > 1:
        return Mean(list(parts), shares)
    widths = [part.forest.width for part in trees]
    forest = Forest.join([part.forest for part in trees], list(np.cumsum(widths) - widths))
    fused = np.concatenate([share * part.weights for share, part in zip(shares, trees, strict=True)])
    return Trees(forest, fused, trees[0].sums_are_logits, trees[0].as_float32)
