"""Where stages do their work once: a finished stage is read back, from this run or from another."""

import logging
import time
from collections.abc import Callable, Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

from torch import Tensor

from ltlearn.errors import UserError
from ltlearn.runs import Metrics, RunFolder
from ltlearn.runs.loggers import Logger
from ltlearn.runs.settings import differences
from ltlearn.vision.data.datamodule import LongTailedDataModule
from ltlearn.vision.methods.base import ImageMethod
from ltlearn.vision.ranks import is_first, of_first
from ltlearn.vision.stages.checkpoints import SafetensorsIO, read_entry
from ltlearn.vision.stages.selection import BestEpoch
from ltlearn.vision.stages.training import idle_trainer, train_stage

log = logging.getLogger(__name__)
Settings = Mapping[str, Any]  # all that decides a stage's result
Tensors = dict[str, Tensor]


class FinishedStages:
    """Those of one run, or of all the runs in a folder."""

    def __init__(self, root: str | Path | None) -> None:
        self.root = None if root is None else Path(root)
        if self.root and not self.root.is_dir():
            raise UserError(f"reuse={root} is not a folder. Name a run folder, or a folder of runs.")

    @cached_property
    def settings(self) -> dict[Path, Settings]:
        files = sorted(self.root.glob("**/stages/*.safetensors")) if self.root else []
        return {file: settings for file in files if (settings := read_entry(file, "settings"))}

    def find(self, settings: Settings) -> Path | None:
        return next((file for file, stored in self.settings.items() if not differences(stored, settings)), None)

    def check_useful(self, wanted: Sequence[Settings]) -> None:
        """A run that is named but has nothing to give is a mistake, and would cost a whole training."""
        if self.root and RunFolder(self.root).record.exists() and not any(map(self.find, wanted)):
            gaps = [differences(stored, each) for stored in self.settings.values() for each in wanted]
            reason = f"it differs in {'; '.join(min(gaps, key=len)[:4])}" if gaps else "none has finished"
            raise UserError(f"reuse={self.root} has no stage that this run could take: {reason}.")


class Workshop:
    def __init__(
        self, folder: RunFolder, loggers: Sequence[Logger], trainer: Mapping[str, Any], elsewhere: FinishedStages
    ) -> None:
        self.folder, self.loggers, self.trainer, self.elsewhere = folder, loggers, trainer, elsewhere
        self.metrics: Metrics = {"train/seconds": 0.0}

    def train(
        self,
        name: str,
        settings: Settings,
        module: ImageMethod,
        data: LongTailedDataModule,
        epochs: int,
        monitors: Sequence[BestEpoch] = (),
    ) -> None:
        """Leaves `module` trained."""

        def work() -> dict[str, Any]:
            options = {**self.trainer, "max_epochs": epochs}
            history = train_stage(name, module, data, options, self.folder.checkpoints, self.loggers, monitors)
            metrics = {key: value for monitor in monitors for key, value in monitor.metrics.items()}
            for monitor in monitors:
                if monitor.keep_weights:
                    module.network.load_state_dict(monitor.weights)
            tensors = dict(module.state_dict())
            return {"tensors": tensors, "metrics": metrics, "seconds": history.seconds, "history": history.rows}

        module.load_state_dict(self._once(name, settings, work))
        module.to(self.device)

    def compute(self, name: str, settings: Settings, function: Callable[[], tuple[Tensors, Metrics]]) -> Tensors | None:
        """For work that is not training. None in a rehearsal."""

        def work() -> dict[str, Any]:
            started = time.perf_counter()
            tensors, metrics = function()
            return {"tensors": tensors, "metrics": metrics, "seconds": time.perf_counter() - started, "history": []}

        return self._once(name, settings, work)

    @cached_property
    def device(self) -> Any:
        return idle_trainer(self.trainer).strategy.root_device

    def _once(self, name: str, settings: Settings, work: Callable[[], dict[str, Any]]) -> Tensors:
        own, storage = self.folder.stages / f"{name}.safetensors", SafetensorsIO()
        found = of_first(own if read_entry(own, "settings") else self.elsewhere.find(settings))
        if found:
            log.info("The stage %s is taken from %s", name, found)
            record = storage.load_checkpoint(found)
        else:
            record = {"settings": dict(settings), **work()}
            record = of_first(record | {"tensors": {key: value.cpu() for key, value in record["tensors"].items()}})
        if found != own and is_first():
            for epoch, row in enumerate(record["history"] if found else [], 1):
                for logger in self.loggers:
                    logger.log(name, epoch, row)
            storage.save_checkpoint(record, own)
        total = (self.metrics["train/seconds"] or 0) + record["seconds"]
        self.metrics |= record["metrics"] | {f"seconds/{name}": record["seconds"], "train/seconds": total}
        return record["tensors"]
