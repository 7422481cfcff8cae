"""How the processes of a run on several devices find each other."""

import os
from pathlib import Path
from typing import Any

import pytorch_lightning as pl
import torch

from ltlearn.errors import UserError


def check_launch(trainer: pl.Trainer) -> bool:
    """Whether torchrun, SLURM or ltlearn itself has started a process for each device."""
    strategy: Any = trainer.strategy
    wanted = trainer.num_devices * trainer.num_nodes
    is_launched = trainer.world_size > 1 and strategy.cluster_environment.creates_processes_externally
    started = int(os.environ.get("WORLD_SIZE", trainer.world_size))
    if (is_launched or "LOCAL_RANK" in os.environ) and started != wanted:
        raise UserError(
            f"{started} processes were started, but trainer.devices times trainer.num_nodes is {wanted}. "
            "Make them equal."
        )
    if trainer.num_nodes > 1 and not is_launched:
        raise UserError("Start a run on several nodes with torchrun or srun, as docs/scaling.md shows.")
    return is_launched


def meet(trainer: pl.Trainer, folder: Path, data_digest: str) -> None:
    trainer.strategy.setup_environment()  # later Trainers take over its process group
    everyones: list[Any] = [None] * trainer.world_size
    torch.distributed.all_gather_object(everyones, (str(folder), data_digest))
    if len({name for name, _ in everyones}) > 1:
        raise UserError("Every process needs the same run folder, on a disk that they share. Set output_dir.")
    if len(set(everyones)) > 1:
        raise UserError("The nodes have different data at dataset.root. Give them the same.")
