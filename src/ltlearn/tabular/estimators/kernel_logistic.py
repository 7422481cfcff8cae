"""Logistic regression on Laplace's kernel, through Nystroem features (Williams and Seeger 2001)."""

import warnings
from collections.abc import Sequence

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression
from sklearn.metrics.pairwise import euclidean_distances

from ltlearn.tabular.preparation import Preparation
from ltlearn.tabular.scoring.scorers import KernelLogistic

BEND = 1.0
GAMMA_TIMES_VARIANCE = 0.6
INVERSE_PENALTY = 30.0
MAX_FEATURES = 128
SHRINKAGE = 0.3
LINEAR_INVERSE_PENALTY = 0.1


def fit_kernel_logistic(
    rows: np.ndarray,
    labels: np.ndarray,
    weights: np.ndarray,
    categorical: Sequence[int],
    relevance: np.ndarray,
    n_centres: int,
    linear_weight: float,
    rng: np.random.Generator,
) -> KernelLogistic:
    """`relevance` weighs the columns. A plain linear model's logits are added, times `linear_weight`."""
    preparation = Preparation.standardising(rows, categorical, BEND)
    preparation = preparation.keeping(
        np.sort(np.argsort(-relevance[preparation.sources], kind="stable")[:MAX_FEATURES])
    )
    prepared = preparation.transform(rows)
    projection = _projection(prepared, relevance[preparation.sources])
    points = prepared @ projection.T
    centres = points[rng.permutation(len(rows))[:n_centres]]
    gamma = GAMMA_TIMES_VARIANCE / max(float(points.var(0).sum()), 1e-6)
    eigenvalues, eigenvectors = np.linalg.eigh(_kernel(centres, centres, gamma))
    is_stable = eigenvalues > 1e-4
    whitening = eigenvectors[:, is_stable] / np.sqrt(eigenvalues[is_stable])
    features = np.hstack([_kernel(points, centres, gamma) @ whitening, points * gamma**0.5], dtype="f4")
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):  # stopping early only regularises
        model = LogisticRegression(C=INVERSE_PENALTY).fit(features, labels, weights)
        linear = LogisticRegression(C=LINEAR_INVERSE_PENALTY).fit(prepared, labels, weights)
    of_kernel, of_columns = np.hsplit(model.coef_, [whitening.shape[1]])
    arrays = {
        "centres": centres,
        "kernel_weights": of_kernel @ whitening.T,
        "linear_weights": of_columns * gamma**0.5 + linear_weight * np.linalg.solve(projection.T, linear.coef_.T).T,
        "intercept": model.intercept_ + linear_weight * linear.intercept_,
        "projection": projection,
    }
    in_float32 = {name: array.astype("f4") for name, array in arrays.items()}
    return KernelLogistic(preparation, gamma=gamma, is_laplacian=True, **in_float32)


def _kernel(points: np.ndarray, centres: np.ndarray, gamma: float) -> np.ndarray:
    return np.exp(-(gamma**0.5) * euclidean_distances(points, centres))


def _projection(prepared: np.ndarray, relevance: np.ndarray) -> np.ndarray:
    """Weigh the columns, then partly whiten them, so that ten columns that say the same do not count ten times."""
    scale = np.sqrt(relevance + 1e-6)
    variances, axes = np.linalg.eigh(np.atleast_2d(np.cov(prepared * scale, rowvar=False)))
    return (axes / np.sqrt(variances.clip(0) + SHRINKAGE * variances.mean() + 1e-12)).T * scale
