"""Where a sweep and its jobs go."""

import hashlib
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from hydra.core.override_parser.overrides_parser import OverridesParser
from omegaconf import OmegaConf

from ltlearn.config.arguments import key_of, quote
from ltlearn.config.composition import new_folder_name
from ltlearn.errors import UserError

_MAX_NAME = 100


def place_sweep(words: Sequence[str]) -> tuple[Path, list[str]]:
    """The sweep's folder, and the overrides with those that send the jobs there."""
    parsed = {override.key_or_group: override for override in OverridesParser.create().parse_overrides(list(words))}
    if "task" in parsed and parsed["task"].value() != "train":
        raise UserError("Only training can be swept. Remove -m.")
    if any(key.startswith("hydra.sweep.") for key in parsed):
        raise UserError("Name the sweep's folder with output_dir=. Its jobs are named after their overrides.")
    named = str(parsed["output_dir"].value()) if "output_dir" in parsed else f"outputs/{new_folder_name()}"
    folder = Path(named.replace(r"\${", "${")).expanduser().absolute()
    swept = " ".join(key for key, override in parsed.items() if override.is_sweep_override())
    places = {"dir": str(folder).replace("${", r"\${"), "subdir": f'${{ltlearn.job_name:"{swept}"}}'}
    return folder, [*words, *(f"hydra.sweep.{key}={quote(value)}" for key, value in places.items())]


def job_name(words: Sequence[str]) -> str:
    """Readable, and the same in a later sweep that has more values."""
    whole = ",".join(sorted(word.lstrip("+") for word in words)) or "run"
    plain = re.sub(r"[^a-z0-9_.,=-]", "_", whole.lower())[:_MAX_NAME]
    return plain if plain == whole else f"{plain}-{hashlib.sha256(repr(whole).encode()).hexdigest()[:8]}"


def _job_name(swept: str, *, _root_: Any) -> str:
    words: Any = OmegaConf.to_container(_root_.hydra.overrides.task)
    return job_name([word for word in words if key_of(word) in swept.split()])


OmegaConf.register_new_resolver("ltlearn.job_name", _job_name, replace=True)
