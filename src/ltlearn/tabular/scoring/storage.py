"""The saved form of a scorer: a JSON description, arrays in safetensors, and skops files for plain members.

Each node of the description has a `type` from `_TYPES` and that type's fields. These names are the file format, so a
class or a field may be renamed only if the old name keeps loading.
"""

import sys
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import fields
from pathlib import Path
from typing import Any

import numpy as np
import safetensors.numpy

from ltlearn.errors import UserError
from ltlearn.runs.atomic import write_bytes
from ltlearn.tabular.preparation import Preparation
from ltlearn.tabular.scoring.forest import Forest
from ltlearn.tabular.scoring.scorers import KernelLogistic, LogOddsMean, Mean, Plain, Trees

ARRAYS = "arrays.safetensors"
_TYPES: dict[str, Any] = {
    "forest": Forest,
    "trees": Trees,
    "kernel_logistic": KernelLogistic,
    "mean": Mean,
    "log_odds_mean": LogOddsMean,
    "plain": Plain,
    "preparation": Preparation,
}
# The shipped learners hold these, which skops does not trust by itself.
_TRUSTED = (
    "sklearn.neighbors._kd_tree.KDTree",
    "sklearn.neighbors._ball_tree.BallTree",
    "sklearn.metrics._dist_metrics.EuclideanDistance64",
    "sklearn.neural_network._stochastic_optimizers.AdamOptimizer",
    "sklearn.neural_network._stochastic_optimizers.SGDOptimizer",
)


def save(folder: Path, parts: Mapping[str, Any]) -> dict[str, Any]:
    """Write the files, and give the description of each part."""
    names = {kind: name for name, kind in _TYPES.items()}
    arrays: dict[str, np.ndarray] = {}
    estimators: list[Any] = []

    def describe(value: Any) -> Any:
        if type(value) in names:
            described = {field.name: describe(getattr(value, field.name)) for field in fields(value)}
            return {"type": names[type(value)], **described}
        if isinstance(value, np.ndarray):
            arrays[key := str(len(arrays))] = np.ascontiguousarray(value)
            return {"type": "array", "key": key}
        if isinstance(value, list):
            return list(map(describe, value))
        if value is None or isinstance(value, int | float):
            return value
        estimators.append(value)
        return {"type": "skops", "number": len(estimators) - 1}

    description = {name: describe(part) for name, part in parts.items()}
    write_bytes(folder / ARRAYS, safetensors.numpy.save(arrays))
    for number, estimator in enumerate(estimators):
        write_bytes(folder / f"member_{number}.skops", _skops().dumps(estimator))
    return description


def load(folder: Path, description: Mapping[str, Any], trust: Collection[str]) -> dict[str, Any]:
    arrays = safetensors.numpy.load_file(folder / ARRAYS)

    def rebuild(value: Any) -> Any:
        if isinstance(value, list):
            return list(map(rebuild, value))
        if not isinstance(value, dict):
            return value
        if value["type"] == "array":
            return arrays[value["key"]]
        if value["type"] == "skops":
            return _load_estimator(folder / f"member_{int(value['number'])}.skops", trust)
        part = _TYPES[value["type"]](**{name: rebuild(field) for name, field in value.items() if name != "type"})
        if isinstance(part, Forest):
            part.check()
        return part

    return {name: rebuild(part) for name, part in description.items()}


def _load_estimator(file: Path, trust: Collection[str]) -> Any:
    unknown = _skops().get_untrusted_types(file=file)
    if refused := [name for name in unknown if name not in (*_TRUSTED, *trust)]:
        raise UserError(f"This model is built from {', '.join(refused)}. If you trust that code, pass trust={refused}.")
    return _skops().load(file, trusted=unknown)


def _skops() -> Any:
    with _torch_hidden():
        import skops.io
    return skops.io


@contextmanager
def _torch_hidden() -> Iterator[None]:
    """skops imports every module of scikit-learn that it can, and one of them imports torch."""
    if "torch" in sys.modules:
        yield
        return
    sys.modules["torch"] = None  # type: ignore[assignment]
    try:
        yield
    finally:
        del sys.modules["torch"]
