"""Logistic regression on a Gaussian kernel, through Nystroem features (Williams and Seeger 2001)."""

import warnings
from collections.abc import Sequence

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression
from sklearn.metrics.pairwise import rbf_kernel

from ltlearn.tabular.preparation import Preparation
from ltlearn.tabular.scoring.scorers import KernelLogistic

BEND = 2.0
GAMMA_TIMES_VARIANCE = 0.3
INVERSE_PENALTY = 30.0


def fit_kernel_logistic(
    rows: np.ndarray,
    labels: np.ndarray,
    weights: np.ndarray,
    categorical: Sequence[int],
    n_centres: int,
    rng: np.random.Generator,
) -> KernelLogistic:
    """The columns themselves are features too, so the model can always fall back on a linear one."""
    preparation = Preparation.standardising(rows, categorical, BEND)
    prepared = preparation.transform(rows).astype(float)
    centres = prepared[rng.permutation(len(rows))[:n_centres]]
    gamma = GAMMA_TIMES_VARIANCE / max(float(prepared.var(0).sum()), 1e-6)
    eigenvalues, eigenvectors = np.linalg.eigh(rbf_kernel(centres, gamma=gamma))
    is_stable = eigenvalues > 1e-4
    whitening = eigenvectors[:, is_stable] / np.sqrt(eigenvalues[is_stable])
    features = np.hstack([rbf_kernel(prepared, centres, gamma=gamma) @ whitening, prepared * gamma**0.5])
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):  # stopping early only regularises
        model = LogisticRegression(C=INVERSE_PENALTY).fit(features, labels, weights)
    of_kernel, of_columns = np.hsplit(model.coef_, [whitening.shape[1]])
    arrays = (of_kernel @ whitening.T, of_columns * gamma**0.5, model.intercept_)
    return KernelLogistic(preparation, centres.astype("f4"), gamma, *(array.astype("f4") for array in arrays))
