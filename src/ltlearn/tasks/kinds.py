"""What the tasks need from each kind of data. A kind is imported only when a run is of it."""

import pkgutil
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Any, NamedTuple, Protocol, runtime_checkable

from ltlearn.errors import UserError
from ltlearn.runs import Metrics, Run, RunFolder, find_model_folder, read_model_card
from ltlearn.runs.loggers import Logger


class Job(Protocol):
    """Built from the config. By then the data is loaded and every setting has been checked."""

    data_digest: str
    has_validation: bool

    def run(self, folder: RunFolder, loggers: list[Logger]) -> Metrics:
        """Train or resume, save the model, test."""


@runtime_checkable
class StagedJob(Job, Protocol):
    """What a study asks of a job before it trains any."""

    def estimate(self, speeds: dict[Any, float]) -> dict[str, float]:
        """Seconds for each stage that is left, under a key that equal stages share. `speeds` is a cache."""

    def save_untrained(self, folder: Path) -> None: ...


@runtime_checkable
class SharedJob(Job, Protocol):
    """A job that may take a process for each of several devices."""

    processes: int
    is_launched: bool  # whether those have been started, and this is one of them

    def join(self, folder: RunFolder) -> bool:
        """True in the first process, which is to `run`. The others do their share of the training before False."""


class Evaluation(Protocol):
    """Built from a finished run, its model and the config of `task=evaluate`."""

    data_digest: str

    def run(self, folder: RunFolder) -> Metrics: ...


class Kind(NamedTuple):
    job: str
    model: str  # a class with `load(folder, trust)`
    evaluation: str
    options: Mapping[str, Any]  # keys of predict and evaluate that no other kind takes, and their defaults


KINDS = {
    "images": Kind(
        "ltlearn.vision.stages.job:ImageJob",
        "ltlearn.vision.model:ImageModel",
        "ltlearn.vision.retesting:ImageEvaluation",
        {"top_k": 1, "prior": None, "trained_prior": None, "skip_unreadable": False},
    ),
    "tables": Kind(
        "ltlearn.tabular.job:TableJob",
        "ltlearn.tabular.model:TableModel",
        "ltlearn.tabular.retesting:TableEvaluation",
        {"encoding": None, "decimal": None, "day_first": None},
    ),
}


def check_applies(config: Mapping[str, Any], kind: str) -> None:
    for name, other in KINDS.items():
        for key, default in other.options.items() if name != kind else ():
            if config.get(key, default) != default:
                raise UserError(f"{key} is for {name}, and this run is on {kind}. Remove it.")


def prepare_evaluation(run: Run, config: Mapping[str, Any]) -> Evaluation:
    model = load_model(run.path, config["trust"])
    return pkgutil.resolve_name(KINDS[find_model(run.path)[1]].evaluation)(run, model, config)


def prepare_job(config: dict[str, Any]) -> Job:
    return pkgutil.resolve_name(KINDS[config["kind"]].job)(config)


def find_model(path: Path) -> tuple[Path, str]:
    """The model's folder and its kind. `path` is a run folder, or the `model/` folder of one."""
    folder = find_model_folder(path)
    return folder, read_model_card(folder, KINDS)["kind"]


def load_model(path: Path, trust: Collection[str] = ()) -> Any:
    folder, kind = find_model(path)
    return pkgutil.resolve_name(KINDS[kind].model).load(folder, trust)
