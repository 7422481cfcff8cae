"""Which differences between two configs change a run's result."""

from collections.abc import Mapping
from typing import Any

# These keys, and those below them, may differ when a run resumes. The data itself is compared by its digest.
FREE_KEYS = (
    "output_dir",
    "data_dir",
    "logger",
    "reuse",
    "n_jobs",
    "dataset.root",
    "dataset.image_dir",
    "dataset.lists",
    "dataset.cache_dir",
    "dataset.download",
    "dataset.num_workers",
    "dataset.scheduler",
    "dataset.workers",
    "dataset.memory_limit",
    "pretrain.root",
    "unlabeled.root",
    "unlabeled.teacher",
    "unlabeled.irrelevant_root",
    "trainer.accelerator",
    "trainer.compile",
    "trainer.devices",
    "trainer.num_nodes",
)


def is_free(key: str) -> bool:
    return any(f"{key}.".startswith(f"{free}.") for free in FREE_KEYS)


def flatten(tree: Any, prefix: str = "") -> dict[str, Any]:
    if not isinstance(tree, Mapping):
        return {prefix.removesuffix("."): tree}
    return {key: leaf for name, node in tree.items() for key, leaf in flatten(node, f"{prefix}{name}.").items()}


def essentials(config: Mapping[str, Any]) -> dict[str, Any]:
    """An absent key equals a null one, so that a later version's new options leave old runs usable."""
    return {key: value for key, value in flatten(config).items() if value is not None and not is_free(key)}


def differences(stored: Mapping[str, Any], wanted: Mapping[str, Any]) -> list[str]:
    old, new = essentials(stored), essentials(wanted)
    return [
        f"{key} ({old.get(key)} there, {new.get(key)} now)"
        for key in sorted(old.keys() | new.keys(), key=lambda key: (key.count("."), key))
        if old.get(key) != new.get(key)
    ]
