"""Going through a run's stages without training: all that can be refused is, and the work is listed."""

import json
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from ltlearn.runs import Metrics
from ltlearn.runs.settings import essentials
from ltlearn.vision.data.datamodule import LongTailedDataModule
from ltlearn.vision.methods.base import ImageMethod
from ltlearn.vision.stages.training import seconds_per_image, seconds_per_step
from ltlearn.vision.stages.workshop import Settings, Workshop


class Rehearsal(Workshop):
    def __init__(self, trainer: Mapping[str, Any], ranks: int) -> None:
        self.trainer, self.ranks = trainer, ranks
        self.metrics: Metrics = {}
        self.wanted: list[Settings] = []
        self._trainings: list[tuple[Settings, ImageMethod, LongTailedDataModule, int]] = []

    def train(
        self,
        name: str,
        settings: Settings,
        module: ImageMethod,
        data: LongTailedDataModule,
        epochs: int,
        monitors: Sequence[Any] = (),
    ) -> None:
        data.setup()
        data.check_ranks(self.ranks)
        self.wanted.append(settings)
        self._trainings.append((settings, module, data, epochs))

    def compute(self, name: str, settings: Settings, function: Callable[[], Any]) -> None:
        self.wanted.append(settings)

    def estimate(self, is_finished: Callable[[Settings], Any], speeds: dict[Any, float]) -> dict[str, float]:
        """Seconds for each training that is left, under a key that equal stages share. `speeds` is a cache."""
        return {
            json.dumps(essentials(settings), sort_keys=True): self._seconds(module, data, epochs, speeds)
            for settings, module, data, epochs in self._trainings
            if not is_finished(settings)
        }

    def _seconds(self, module: ImageMethod, data: LongTailedDataModule, epochs: int, speeds: dict[Any, float]) -> float:
        images = sum(data.class_counts)
        if hasattr(module, "encode_once"):  # nearly all of its work comes before its first step
            return images * seconds_per_image(module.network, data, self.trainer)
        trained = sum(each.numel() for each in module.parameters() if each.requires_grad)
        kind = (type(module), round(trained, -5), data.batch_size, tuple(data.preprocessing.size))
        if kind not in speeds:
            speeds[kind] = seconds_per_step(module, data, self.trainer)
        return epochs * images / data.batch_size * speeds[kind]
