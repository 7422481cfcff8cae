"""Composing the config tree, with Hydra's errors put in the user's terms."""

import difflib
import itertools
import re
import secrets
import shlex
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import Any

import hydra
import platformdirs
import yaml
from hydra.core.global_hydra import GlobalHydra
from hydra.core.hydra_config import HydraConfig
from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.errors import HydraException
from omegaconf import DictConfig, OmegaConf
from omegaconf.errors import MissingMandatoryValue, OmegaConfBaseException

from ltlearn.config.arguments import PATH_KEYS, key_of, quote, to_hydra
from ltlearn.config.folders import SHIPPED, checked_user_folder, options
from ltlearn.errors import UserError
from ltlearn.runs.settings import flatten

# The data set that an experiment of each kind gets when none is named.
EMBEDDED = {"images": "digits_lt", "tables": "checkerboard"}
_CONFIG_ERRORS = (HydraException, OmegaConfBaseException, yaml.YAMLError, UnicodeDecodeError)


def new_folder_name() -> str:
    return f"{time.strftime('%Y-%m-%d_%H-%M-%S')}_{secrets.token_hex(2)}"


OmegaConf.register_new_resolver("ltlearn.cache", lambda: platformdirs.user_cache_dir("ltlearn"), replace=True)
OmegaConf.register_new_resolver("ltlearn.new_name", new_folder_name, replace=True, use_cache=True)


@dataclass(frozen=True)
class Request:
    """A resolved config as plain data, and a command that asks for it again."""

    config: dict[str, Any]
    command: str
    config_dir: Path | None = None
    passed_on: Sequence[str] = ()  # the overrides that a study or a search hands to its runs


class Variants:
    """Many requests that differ in a few values. Composing takes longer than a small run, so it is done once."""

    def __init__(self, config_dir: Path | None) -> None:
        self.config_dir = config_dir
        self._composed = cache(lambda overrides: _single(overrides, config_dir))

    def request(self, overrides: Sequence[str], values: Mapping[str, Any]) -> Request:
        """`values` are for top-level keys. Those that the config lacks are left out."""
        config = self._composed(tuple(overrides))
        values = {key: value for key, value in values.items() if key in config}
        for key, value in values.items():
            config[key] = str(value).replace("${", r"\${") if isinstance(value, Path) else value
        words = [*overrides, *(f"{key}={value}" for key, value in values.items())]
        return _request(config, config.hydra, words, self.config_dir)


def compose(overrides: Sequence[str], config_dir: str | Path | None = None) -> Request:
    folder = checked_user_folder(config_dir) if config_dir else None
    own = _own_overrides(overrides)
    config = _single(own, folder)
    request = _request(config, config.hydra, overrides, folder)
    return replace(request, passed_on=tuple(word for word in overrides if word not in own))


def _own_overrides(overrides: Sequence[str]) -> Sequence[str]:
    """A study's or a search's other overrides are for its runs."""
    task = next((name for name in ("study", "search") if f"task={name}" in overrides), None)
    own = [word for word in overrides if key_of(word).partition(".")[0] in ("task", task, "output_dir")]
    return own if task else overrides


def _single(overrides: Sequence[str], folder: Path | None) -> DictConfig:
    words = [to_hydra(override) for override in overrides]
    for word, parsed in zip(overrides, OverridesParser.create().parse_overrides(words), strict=True):
        if parsed.is_sweep_override():
            raise UserError(f"{word} lists several values. Add -m to sweep them, or quote the value.")
    return _compose_with_default_data(words, folder)


def hydra_overrides(overrides: Sequence[str], config_dir: str | Path | None, sweep: bool) -> list[str]:
    """The overrides for Hydra's own entry point. Every choice of names in a sweep is checked first."""
    folder = checked_user_folder(config_dir) if config_dir else None
    if sweep and {"task=study", "task=search"} & set(overrides):
        raise UserError("This task trains many runs already. Remove -m.")
    words = [to_hydra(override, sweep) for override in _own_overrides(overrides)]
    choices = []
    for word, parsed in zip(words, OverridesParser.create().parse_overrides(words), strict=True):
        if not parsed.is_sweep_override():
            choices.append([word])
        elif parsed.is_choice_sweep() or parsed.is_range_sweep():
            values = [f"{parsed.get_key_element()}={value}" for value in parsed.sweep_string_iterator()]
            choices.append(values if options(key_of(word), folder) else values[:1])
    jobs = [_compose_with_default_data(list(job), folder) for job in itertools.product(*choices)]
    datasets = {job.hydra.runtime.choices.get("dataset") for job in jobs} - {None}
    if datasets and "dataset" not in map(key_of, words):
        if len(datasets) > 1:
            raise UserError("These experiments need different data sets. Name one with dataset=.")
        words.append(f"dataset={datasets.pop()}")
    return words + _search_path(folder)


def sweep_job(config: DictConfig) -> Request:
    """The request of the job that Hydra is running."""
    hydra_config = HydraConfig.get()
    config.output_dir = hydra_config.runtime.output_dir.replace("${", r"\${")
    folder = Path(hydra_config.searchpath[0].removeprefix("file://")) if hydra_config.searchpath else None
    words = [word for word in hydra_config.overrides.task if not key_of(word).startswith("hydra")]
    return _request(config, hydra_config, words, folder)


def _request(config: DictConfig, hydra_config: Any, overrides: Sequence[str], folder: Path | None) -> Request:
    try:
        without_hydra = OmegaConf.masked_copy(config, [str(key) for key in config if key != "hydra"])
        plain: Any = OmegaConf.to_container(without_hydra, resolve=True, throw_on_missing=True)
    except MissingMandatoryValue as error:
        raise UserError(f"{error.full_key} needs a value: add {error.full_key}=...") from error
    except OmegaConfBaseException as error:
        raise UserError(f"{error.full_key}: {_first_line(error)}") from error
    for key in PATH_KEYS:
        *group, name = key.split(".")
        node = (plain.get(group[0]) or {}) if group else plain
        if node.get(name) is not None:
            node[name] = str(Path(str(node[name])).expanduser())
    words = ["--config-dir", str(folder)] if folder else []
    words += [override for override in overrides if key_of(override) != "output_dir"]
    if "output_dir" in plain:
        study = hydra_config.runtime.choices.get("study")  # it goes on where it stopped, without being told where
        plain["output_dir"] = plain["output_dir"] or f"outputs/{f'studies/{study}' if study else new_folder_name()}"
        plain["experiment"] = hydra_config.runtime.choices.get("experiment")
        words.append(f"output_dir={plain['output_dir']}")
    return Request(plain, shlex.join(["python", "-m", "ltlearn", *words]), folder)


def _compose_with_default_data(words: list[str], folder: Path | None) -> DictConfig:
    if "hydra.run.dir" in map(key_of, words):
        raise UserError("hydra.run.dir has no effect here. Name the run folder with output_dir=.")
    attempts = [words]
    if "dataset" not in map(key_of, words):
        attempts += [[*words, f"dataset={name}"] for name in list(EMBEDDED.values())[1:]]
    for attempt in attempts:
        if (config := _try(attempt, folder)) is not None:
            return config
    raise UserError(_diagnose(words, folder))


def _diagnose(words: list[str], folder: Path | None) -> str:
    """Find the first override that does not compose with those before it, and say why."""
    for word in words:
        key, value = key_of(word), word.partition("=")[2].strip("'")
        names = options(key, folder)
        if names and "=" in word and value not in names and not value.startswith("["):
            return f"There is no {key} named {value!r}.{_hint(value, names)} Choose from: {', '.join(names)}."

    if "task=study" in words and "study" not in map(key_of, words):
        return f"Name one with study=. Choose from: {', '.join(options('study', folder))}."

    first = ("task", "study", "experiment", "dataset")
    chosen = [word for word in words if key_of(word) in first]
    rest = sorted((word for word in words if word not in chosen), key=lambda word: "." in key_of(word))
    named = dict(word.partition("=")[::2] for word in chosen)
    kinds = {kind: [*chosen, f"dataset={name}"] for kind, name in EMBEDDED.items()}
    fitting = [kind for kind, attempt in kinds.items() if _try(attempt, folder) is not None]
    if fitting and "dataset" not in named:
        chosen = kinds[fitting[0]]
    elif fitting and _try(chosen, folder) is None and _try([f"dataset={named['dataset']}"], folder) is not None:
        return (
            f"experiment={named.get('experiment')} is for {fitting[0]} and does not fit "
            f"dataset={named['dataset']}. Change one of the two."
        )

    known: DictConfig | None = None
    for count in range(len(rest) + 1):
        try:
            known = _compose([*chosen, *rest[:count]], folder)
        except _CONFIG_ERRORS as error:
            if known is None:
                return f"{' '.join(chosen)}: {_first_line(error)}"
            return _explain(rest[count - 1], known, error, folder)
    return f"These overrides conflict: {' '.join(words)}."


def _explain(word: str, known: DictConfig, error: Exception, folder: Path | None) -> str:
    key, choices = key_of(word), known.hydra.runtime.choices
    if not word.startswith(("+", "~")) and "Could not override" in str(error):
        context = f" for experiment={choices['experiment']}" if choices.get("experiment") else ""
        if options(key, folder):
            return f"{key} does not apply{context}. Remove {word}."
        keys = [name for name in flatten(OmegaConf.to_container(known)) if not name.startswith("hydra.")]
        keys += [name for name in choices if "/" not in name]
        return f"There is no key {key!r}{context}.{_hint(key, keys)} `--cfg job` lists the keys."
    return f"{word}: {_first_line(error)}"


def _hint(word: str, candidates: Sequence[str]) -> str:
    endings = [candidate for candidate in candidates if candidate.endswith(word.rpartition(".")[2])]
    close = difflib.get_close_matches(word.lower(), candidates, n=1, cutoff=0.7) or endings
    return f" Did you mean {close[0]}?" if close else ""


def _first_line(error: Exception) -> str:
    text = str(error).strip()
    return re.sub(r"\s+", " ", text if isinstance(error, yaml.YAMLError) else text.splitlines()[0])


def _try(words: list[str], folder: Path | None) -> DictConfig | None:
    try:
        return _compose(words, folder)
    except _CONFIG_ERRORS:
        return None


def _compose(words: list[str], folder: Path | None) -> DictConfig:
    with _own_hydra():
        return hydra.compose("config", words + _search_path(folder), return_hydra_config=True)


def _search_path(folder: Path | None) -> list[str]:
    return [f"hydra.searchpath=[{quote(f'file://{folder}')}]"] if folder else []


@contextmanager
def _own_hydra() -> Iterator[None]:
    """Work inside a user's own Hydra app too, and leave it as it was."""
    outer, GlobalHydra.instance().hydra = GlobalHydra.instance().hydra, None
    try:
        with hydra.initialize_config_dir(str(SHIPPED), job_name="ltlearn", version_base="1.3"):
            yield
    finally:
        GlobalHydra.instance().hydra = outer
