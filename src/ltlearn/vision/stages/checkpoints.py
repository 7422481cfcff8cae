"""Lightning checkpoints without pickle: tensors in safetensors, all else as JSON in its header."""

import json
import logging
from pathlib import Path
from typing import Any

import pytorch_lightning as pl
import safetensors
import safetensors.torch
from pytorch_lightning.callbacks import Checkpoint
from pytorch_lightning.plugins.io import CheckpointIO
from torch import Tensor

from ltlearn.runs.atomic import write_bytes

log = logging.getLogger(__name__)
_PATTERN = "epoch-*.safetensors"


class SafetensorsIO(CheckpointIO):
    def save_checkpoint(self, checkpoint: dict[str, Any], path: Any, storage_options: Any = None) -> None:
        tensors: dict[str, Tensor] = {}
        structure = json.dumps(_encode(checkpoint, "", tensors))
        write_bytes(Path(path), safetensors.torch.save(tensors, {"structure": structure}))

    def load_checkpoint(self, path: Any, map_location: Any = None, weights_only: bool | None = None) -> dict[str, Any]:
        with safetensors.safe_open(path, "pt") as file:
            return _decode(json.loads(file.metadata()["structure"]), file)

    def remove_checkpoint(self, path: Any) -> None:
        Path(path).unlink(missing_ok=True)


def read_entry(path: Path, key: str) -> Any:
    """One entry of a checkpoint, without reading the others' tensors. None if the file is missing or damaged."""
    try:
        with safetensors.safe_open(path, "pt") as file:
            return _decode(dict(json.loads(file.metadata()["structure"])["items"])[key], file)
    except OSError, safetensors.SafetensorError, TypeError, KeyError:
        return None


def _encode(node: Any, name: str, tensors: dict[str, Tensor]) -> Any:
    if isinstance(node, Tensor):
        # The fused optimiser needs its momentum in the memory order of the weights, so that order is kept.
        order = sorted(range(node.ndim), key=node.stride().__getitem__, reverse=True)
        tensors[name] = node.detach().permute(order).contiguous().to("cpu", copy=True)
        return {"tensor": name, "order": order}
    if isinstance(node, dict):  # as pairs, since JSON would turn integer keys into text
        return {"items": [[key, _encode(value, f"{name}/{key}", tensors)] for key, value in node.items()]}
    if isinstance(node, list | tuple):
        return [_encode(value, f"{name}/{index}", tensors) for index, value in enumerate(node)]
    return node


def _decode(node: Any, file: Any) -> Any:
    if isinstance(node, list):
        return [_decode(value, file) for value in node]
    if not isinstance(node, dict):
        return node
    if "items" in node:
        return {key: _decode(value, file) for key, value in node["items"]}
    order = node["order"]
    return file.get_tensor(node["tensor"]).clone().permute([order.index(axis) for axis in range(len(order))])


class EpochCheckpoints(Checkpoint):
    """Saves after every epoch and keeps two, so that a damaged file costs one epoch."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def latest(self) -> Path | None:
        for file in sorted(self.folder.glob(_PATTERN), reverse=True):
            if read_entry(file, "epoch") is not None:
                return file
            log.warning("%s is damaged, so that epoch is trained again.", file)
        return None

    def on_train_epoch_end(self, trainer: pl.Trainer, module: pl.LightningModule) -> None:
        previous, newest = (self.folder / _PATTERN.replace("*", f"{trainer.current_epoch + i:06}") for i in (0, 1))
        trainer.save_checkpoint(newest)
        for file in set(self.folder.glob(_PATTERN)) - {previous, newest} if trainer.is_global_zero else ():
            file.unlink()
