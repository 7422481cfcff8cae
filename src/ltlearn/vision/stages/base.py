"""What a stage is, and what it hands to the next."""

import hashlib
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Any, Protocol

import safetensors.torch
import torch
from torch import nn

from ltlearn.errors import check_integer, check_number
from ltlearn.vision.data.datamodule import LongTailedDataModule
from ltlearn.vision.methods.base import ImageMethod
from ltlearn.vision.recipe import epoch_at
from ltlearn.vision.seeding import derive_seed
from ltlearn.vision.stages.assembly import Config
from ltlearn.vision.stages.workshop import Workshop

# They never change what a stage learns.
_LABELS = ("task", "experiment", "report")


@dataclass(frozen=True)
class Handover:
    config: Config  # as the next stage is to read it
    data: LongTailedDataModule
    inputs: Mapping[str, str]  # digests of the images and weights that came from outside
    make_backbone: Callable[[], nn.Module] | None = None  # gives a new, pre-trained one
    module: ImageMethod | None = None  # the main stage's
    network: Any = None

    def settings(self, *left_out: str) -> dict[str, Any]:
        """All that decides a stage which the config groups `left_out` do not affect."""
        kept = {key: node for key, node in self.config.items() if key not in (*left_out, *_LABELS)}
        return kept | {"inputs": dict(self.inputs)}

    def using(self, name: str, outside: nn.Module) -> Handover:
        """Record weights that come from another run."""
        weights = {key: value.cpu().contiguous() for key, value in outside.state_dict().items()}
        return replace(self, inputs={**self.inputs, name: hashlib.sha256(safetensors.torch.save(weights)).hexdigest()})

    def seed_weights(self, *stage: str) -> None:
        torch.manual_seed(derive_seed(self.config["seed"], *stage, "init"))

    def stage_epochs(self, name: str, epochs: int | None, length: float) -> int:
        """`epochs` if set, else `length` times the main stage's."""
        if epochs is not None:
            return check_integer(f"{name}.epochs", epochs, 1)
        return max(1, epoch_at(check_number(f"{name}.length", length), self.config["trainer"]["max_epochs"]))


class Stage(Protocol):
    def run(self, given: Handover, workshop: Workshop) -> Handover:
        """Runs twice: first with a `Rehearsal`, which trains nothing. So do slow work only through `workshop`."""
