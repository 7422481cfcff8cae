"""Class priors: the one that a trained network's probabilities assume, and the shift to another."""

import csv
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch

from ltlearn.errors import UserError, check_number
from ltlearn.vision.data.finding import as_text, listed
from ltlearn.vision.data.label_files import read_lines
from ltlearn.vision.data.samplers import ShuffleSampler

Prior = str | Path | Mapping[Any, float] | Sequence[float]
_NEVER = 1e-30
# Not 1,234, which is a thousand in one country and one in the next.
_SHARE = re.compile(r"(?![1-9]\d{0,2},\d{3}$)(\d+[.,]?\d*|\.\d+)(e[+-]?\d+)?", re.IGNORECASE)


def trained_prior(module: Any, labels: np.ndarray) -> list[float]:
    """The class shares that the method's loss saw at the end of training.

    This is exact for cross-entropy and for logit adjustment. Any method that re-samples counts as balanced.
    """
    shares = np.bincount(labels).astype(float)
    drawn = getattr(module, "sampler", ShuffleSampler)(torch.from_numpy(labels), 0).indices()
    rebalances = getattr(module, "defer", 0) < 1
    if rebalances and len(drawn.unique()) < len(labels):
        shares = np.ones_like(shares)
    if rebalances and (weights := getattr(module, "class_weights", None)) is not None:
        shares *= weights.cpu().numpy()
    if (adjustment := getattr(getattr(module, "loss", None), "adjustment", None)) is not None:
        shares /= np.exp(adjustment.cpu().numpy())
    return (shares / shares.sum()).tolist()


def log_prior(name: str, prior: Prior, class_names: Sequence[str], class_counts: Sequence[int] | None) -> np.ndarray:
    """`prior` is `uniform`, `train`, counts or shares by class name or in label order, or a CSV file of them."""
    if isinstance(prior, str) and prior == "uniform":
        shares: Sequence[Any] = [1] * len(class_names)
    elif isinstance(prior, str) and prior == "train" and class_counts:
        shares = class_counts
    elif isinstance(prior, str | Path | Mapping):
        shares = _by_name(name, prior if isinstance(prior, Mapping) else _read(name, Path(prior)), class_names)
    else:
        shares = np.ravel(prior).tolist()
    values = np.array([check_number(f"each share in {name}", share) for share in shares])
    if len(values) != len(class_names) or not values.sum():
        raise UserError(f"{name} needs a count or share for each of the {len(class_names):,} classes, not all zero.")
    return np.log(np.maximum(values / values.sum(), _NEVER))


def _by_name(name: str, given: Mapping[Any, float], class_names: Sequence[str]) -> list[float]:
    shares = {as_text(str(key)): share for key, share in given.items()}
    if unknown := sorted(shares.keys() - set(class_names)):
        raise UserError(f"{name} names {listed(unknown)}, but the classes are {listed(class_names, 12)}.")
    if missing := [each for each in class_names if each not in shares]:
        raise UserError(f"{name} has no share for {listed(missing)}. Give 0 to a class that never occurs.")
    return [shares[each] for each in class_names]


def _read(name: str, file: Path) -> dict[str, float]:
    if not file.expanduser().is_file():
        raise UserError(f"{name} must be uniform, train, {{cat:9,dog:1}} or a CSV file of these, not {str(file)!r}.")
    shares: dict[str, float] = {}
    lines = [line for line in read_lines(file.expanduser()) if line.strip(" ,;\t")]
    delimiter = next((each for each in "\t;" if lines and each in lines[-1]), ",")
    for line, row in zip(lines, csv.reader(lines, delimiter=delimiter, skipinitialspace=True), strict=False):
        first, second, *rest = [*(cell.strip() for cell in row if cell.strip()), "", ""]
        label, share = (first, second) if _SHARE.fullmatch(second) else (second, first)
        if label and _SHARE.fullmatch(share) and label not in shares and not _SHARE.fullmatch("".join(rest[:1])):
            shares[label] = float(share.replace(",", "."))
        elif shares:  # the lines above may be a title and a header
            raise UserError(f"{file}: {line[:60]!r} must be a new class and a plain number, such as cat,0.25.")
    return shares
