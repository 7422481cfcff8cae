"""Command-line words as a shell passes them, put into Hydra's grammar."""

import argparse
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NoReturn, Self

from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.core.override_parser.types import Quote, QuotedString
from hydra.errors import HydraException

from ltlearn.errors import UserError

PATH_KEYS = (
    "data_dir",
    "output_dir",
    "dataset.root",
    "dataset.image_dir",
    "dataset.lists",
    "dataset.cache_dir",
    "model.weights",
    "method.open_set",
    "run",
    "input",
    "output",
    "reuse",
    "pretrain.root",
    "unlabeled.root",
    "unlabeled.teacher",
    "unlabeled.irrelevant_root",
)


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise UserError(f"{message}.")


@dataclass(frozen=True)
class Arguments:
    overrides: list[str]
    config_dir: str | None
    hydra_flags: list[str]

    @classmethod
    def parse(cls, words: Sequence[str]) -> Self:
        """Flags may stand anywhere among the overrides."""
        parser = _Parser(add_help=False, allow_abbrev=False)
        parser.add_argument("--config-dir", "-cd")
        parser.add_argument("--cfg", "-c")
        parser.add_argument("--package", "-p")
        parser.add_argument("--info", "-i", nargs="?", const="all")
        parsed, rest = parser.parse_known_args(words)
        valued = [f"--{name}={value}" for name, value in vars(parsed).items() if value and name != "config_dir"]
        flags = [word for word in rest if word.startswith("-")]
        return cls([word for word in rest if word not in flags], parsed.config_dir, flags + valued)

    @property
    def is_sweep(self) -> bool:
        return "-m" in self.hydra_flags or "--multirun" in self.hydra_flags


def key_of(override: str) -> str:
    return override.partition("=")[0].lstrip("+~")


def quote(text: str) -> str:
    return QuotedString(text, Quote.single).with_quotes()


def to_hydra(override: str, sweep: bool = False) -> str:
    """Quote paths, and any other value that Hydra's grammar would refuse."""
    key, equals, value = override.partition("=")
    if not equals and not key.startswith("~"):
        raise UserError(f"Cannot read {override!r}: write key=value, and quote a value that has spaces.")
    if key_of(override) in PATH_KEYS and equals:
        return f"{key}={_path_value(key, value, sweep)}"
    for candidate in (override, f"{key}={quote(value)}"):
        if _parses(candidate):
            return candidate
    raise UserError(f"Cannot read {override!r}: {key!r} is not a config key.")


def _path_value(key: str, value: str, sweep: bool) -> str:
    if not value:
        raise UserError(f"{key} is empty; give it a path.")
    if Path(value).exists():
        return quote(value.replace("${", r"\${"))
    if value == "null" or (value[0] in "'\"" and _parses(f"{key}={value}")):
        return value
    return ",".join(map(quote, value.split(","))) if sweep and key != "output_dir" else quote(value)


def _parses(override: str) -> bool:
    try:
        OverridesParser.create().parse_overrides([override])
    except HydraException:
        return False
    return True
