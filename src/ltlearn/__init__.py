"""Learning from imbalanced data. Importing this package loads nothing heavy."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Any

from ltlearn.errors import UserError

if TYPE_CHECKING:
    from collections.abc import Collection

    from ltlearn.runs import Run

__all__ = ["UserError", "load", "run"]


def run(*overrides: str, config_dir: str | Path | None = None) -> Run:
    """Do what the command line does with these arguments: `run("experiment=bbn", "dataset=digits_lt")`."""
    from ltlearn.config import compose
    from ltlearn.tasks import perform

    return perform(compose(overrides, config_dir))


def load(path: str | Path, trust: Collection[str] = ()) -> Any:
    """The model of a finished run. `trust` names your own classes that it may be rebuilt from."""
    from ltlearn.tasks.kinds import load_model

    return load_model(Path(path).expanduser(), trust)
