"""`logger=wandb`. Keys and step axes are named so that the default dashboard lays the runs over each other."""

import logging
import os
import secrets
import shlex
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from ltlearn.errors import UserError
from ltlearn.runs import Run, RunFolder
from ltlearn.runs.atomic import read_csv, write_bytes
from ltlearn.runs.loggers import Logger, curves, numbers

log = logging.getLogger(__name__)

_SIZE_GROUPS = 10


class WandbLogger(Logger):
    """One W&B run for each run folder. It gets the config, figures, class names and the model, but no image."""

    def __init__(
        self,
        folder: Path,
        config: Mapping[str, Any],
        project: str = "ltlearn",
        entity: str | None = None,
        group: str | None = None,
        upload_model: bool = True,
    ) -> None:
        import wandb

        self.upload_model, self.axes = upload_model, set[str]()
        identity = folder / "wandb" / "id"
        if not identity.exists():  # a W&B sweep's agent chooses the ID
            write_bytes(identity, (os.environ.get("WANDB_RUN_ID") or secrets.token_hex(6)).encode())
        is_offline = wandb.setup().settings.mode in ("offline", "dryrun") or not wandb.login(verify=False, prompt=False)
        try:
            self.run = wandb.init(
                entity=entity,
                project=project,
                dir=folder,
                id=identity.read_text(),
                name=f"{config['experiment']} seed {config['seed']}",
                group=group or _sweep_of(folder.absolute()),
                job_type=config["dataset"].get("name"),
                config=dict(config),
                reinit="create_new",
                settings=wandb.Settings(silent=True, console="off"),
                mode="offline" if is_offline else None,
                resume=None if is_offline else "allow",
            )
        except wandb.Error as error:
            raise UserError(f"{str(error).splitlines()[0]} Set WANDB_MODE=offline to sync later.") from error
        if is_offline:
            command = f"wandb sync {shlex.quote(str(folder / 'wandb'))}/offline-run-*"
            log.info("W&B is offline. To upload this run: wandb login && %s", command)

    def log(self, stage: str, epoch: int, values: Mapping[str, Any]) -> None:
        self._point(stage, "epoch", {f"{stage}/epoch": epoch, **curves(stage, values)})

    def close(self, run: Run | None) -> None:
        try:
            if run:
                self._results(run)
        finally:
            self.run.finish(exit_code=0 if run else 1)

    def _results(self, run: Run) -> None:
        import wandb

        folder, figures = RunFolder(run.path), numbers(run.metrics)
        classes = [row for row in read_csv(folder.per_class) if row["accuracy"]]
        for group in _by_size(classes):
            size, accuracy = (float(np.mean([float(row[key]) for row in group])) for key in ("train_count", "accuracy"))
            self._point("by_class_size", "size", {"by_class_size/size": size, "by_class_size/accuracy": accuracy})
        if "test/many" in figures and "test/few" in figures:
            head, tail = figures["test/many"], figures["test/few"]
            self._point("head_against_tail", "head", {"head_against_tail/head": head, "head_against_tail/tail": tail})
        for row in read_csv(folder.precision_recall):
            point = {f"precision_recall/{key}": float(row[key]) for key in ("recall", "precision")}
            self._point("precision_recall", "recall", point)
        columns: list[Any] = ["class", "train_count", "test_count", "accuracy"]
        table = wandb.Table(columns, [[row["class"], *(float(row[key]) for key in columns[1:])] for row in classes])
        plots = {f"plots/{file.stem}": wandb.Image(str(file)) for file in sorted(run.path.glob("*.png"))}
        self.run.log({**figures, **plots, "per_class": table})
        if self.upload_model:
            self.run.log_artifact(str(folder.model), name=f"model-{self.run.id}", type="model")

    def _point(self, section: str, axis: str, values: Mapping[str, float]) -> None:
        if section not in self.axes:
            self.axes.add(section)
            self.run.define_metric(f"{section}/{axis}", hidden=True)
            self.run.define_metric(f"{section}/*", step_metric=f"{section}/{axis}", step_sync=False)
        self.run.log(dict(values))


def _sweep_of(folder: Path) -> str | None:
    """The name of the sweep or the study that the run is part of."""
    if (folder.parent / "multirun.yaml").exists():
        return folder.parent.name
    return folder.parents[1].name if folder.parent.name == "runs" else None


def _by_size(classes: Sequence[dict[str, str]]) -> list[list[dict[str, str]]]:
    ranked = sorted(classes, key=lambda row: int(row["train_count"]))
    step = -(-len(ranked) // _SIZE_GROUPS)
    return [ranked[start : start + step] for start in range(0, len(ranked), step)]
