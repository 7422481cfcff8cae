"""The files of a run, and who may write them."""

import json
import math
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import filelock
import yaml

from ltlearn.errors import UserError
from ltlearn.runs.atomic import PARTIAL, write_bytes, write_json
from ltlearn.runs.environment import describe_environment
from ltlearn.runs.settings import differences

FORMAT_VERSION = 1
Metrics = dict[str, float | int | None]
_REMEDY = "Choose another output_dir."


class RunFolder:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.record = path / "run.json"  # written first: it marks the folder as a run's
        self.config = path / "config.yaml"
        self.log = path / "run.log"
        self.history = path / "history.csv"
        self.checkpoints = path / "checkpoints"
        self.stages = path / "stages"  # the finished ones, which other runs may reuse
        self.pseudo_labels = path / "pseudo_labels.csv"
        self.model = path / "model"
        self.per_class = path / "per_class.csv"
        self.test_predictions = path / "test_predictions.csv"
        self.mistakes = path / "mistakes"
        self.data_notes = path / "data_notes.txt"
        self.fingerprints = path / "fingerprints.npy"  # of the images that must not be tested on
        self.report = path / "report.html"
        self.precision_recall = path / "precision_recall.csv"
        self.hardness_bins = path / "hardness_bins.csv"
        self.feature_importance = path / "feature_importance.csv"
        self.metrics = path / "metrics.json"  # written last: it marks the run as finished

    @property
    def is_finished(self) -> bool:
        return self.metrics.exists()

    def check_config(self, config: Mapping[str, Any]) -> None:
        """Refuse a folder that holds another run, or other files under our names."""
        if self.path.exists() and not self.path.is_dir():
            raise UserError(f"{self.path} is a file, not a run folder. {_REMEDY}")
        if not self.record.exists():
            if taken := [file.name for file in vars(self).values() if file != self.path and file.exists()]:
                raise UserError(f"{self.path} is not a run folder, and its {taken[0]} would be lost. {_REMEDY}")
            return
        _read_versioned(self.record)
        if self.config.exists() and (changed := differences(_read(self.config), config)):
            listed = "; ".join(changed[:6]) + (f"; and {len(changed) - 6} more" if len(changed) > 6 else "")
            raise UserError(f"{self.path} holds a run with other settings: {listed}. {_REMEDY}")

    @contextmanager
    def claim(self, config: Mapping[str, Any], command: str, data_digest: str) -> Iterator[None]:
        """Hold the folder for one process. A finished run is only read, so it may be read-only."""
        if self.is_finished:
            self._check_run(config, data_digest)
            yield
            return
        self.path.mkdir(parents=True, exist_ok=True)
        try:
            lock = filelock.FileLock(self.path / ".lock").acquire(blocking=False)
        except filelock.Timeout:
            raise UserError(f"Another process is training in {self.path}. {_REMEDY}") from None
        with lock:
            self._check_run(config, data_digest)
            self._record_start(command, data_digest)
            if not self.config.exists():
                write_bytes(self.config, yaml.safe_dump(config, sort_keys=False, allow_unicode=True).encode())
            for leftover in (
                file for folder in (self.checkpoints, self.stages) for file in folder.rglob(f".*{PARTIAL}")
            ):
                leftover.unlink()
            yield

    def finish(self, metrics: Metrics) -> None:
        defined = {key: value if value is not None and math.isfinite(value) else None for key, value in metrics.items()}
        write_json(self.metrics, defined)

    def _record_start(self, command: str, data_digest: str) -> None:
        now = describe_environment()
        if not self.record.exists():
            first = {"format_version": FORMAT_VERSION, "command": command, "data_digest": data_digest}
            return write_json(self.record, first | now)
        record = _read(self.record)
        resumed = record.get("resumed", [])
        if any([record, *resumed][-1].get(key) != now[key] for key in ("commit", "hardware")):
            write_json(self.record, record | {"resumed": [*resumed, {"command": command, **now}]})

    def _check_run(self, config: Mapping[str, Any], data_digest: str) -> None:
        self.check_config(config)
        if self.record.exists() and _read_versioned(self.record)["data_digest"] != data_digest:
            raise UserError(f"{self.path} holds a run on other data than dataset.root now has. {_REMEDY}")


@dataclass(frozen=True)
class Run:
    """A finished run."""

    path: Path
    metrics: Metrics
    config: dict[str, Any]

    @classmethod
    def open(cls, path: str | Path) -> Self:
        folder = RunFolder(Path(path).expanduser().absolute())
        if not folder.is_finished:
            raise UserError(f"{path} holds no finished run.")
        _read_versioned(folder.record)
        return cls(folder.path, _read(folder.metrics), _read(folder.config))

    @property
    def record(self) -> dict[str, Any]:
        """Its command, versions and hardware. `resumed` has those of later starts on other code or hardware."""
        return _read(RunFolder(self.path).record)


def find_model_folder(path: Path) -> Path:
    """`path` is a run folder, or the `model/` folder of one."""
    return RunFolder(path).model if RunFolder(path).model.is_dir() else path


def write_model_card(model_folder: Path, kind: str, card: Mapping[str, Any]) -> None:
    """Call this after the model's other files are written: the card marks it as whole."""
    write_json(model_folder / "model.json", {"format_version": FORMAT_VERSION, "kind": kind, **card})


def read_model_card(model_folder: Path, kinds: Collection[str]) -> dict[str, Any]:
    if not (model_folder / "model.json").exists():
        raise UserError(f"{model_folder} holds no saved model. Name the folder of a finished run.")
    card = _read_versioned(model_folder / "model.json")
    if card.get("kind") not in kinds:
        raise UserError(f"{model_folder} holds a model for {card.get('kind')}, not for {' or '.join(kinds)}.")
    return card


def _read_versioned(file: Path) -> dict[str, Any]:
    content = _read(file)
    version = content.get("format_version")
    if not isinstance(version, int):
        raise UserError(f"{file} was not written by ltlearn.")
    if version > FORMAT_VERSION:
        raise UserError(f"{file} has format {version}, which is newer than this ltlearn. Upgrade ltlearn.")
    return content


def _read(file: Path) -> dict[str, Any]:
    try:
        return dict((json.loads if file.suffix == ".json" else yaml.safe_load)(file.read_bytes()))
    except (ValueError, TypeError, yaml.YAMLError) as error:
        raise UserError(f"{file} is damaged. Restore it from a copy.") from error
