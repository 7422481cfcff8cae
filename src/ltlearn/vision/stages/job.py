"""An image run from its config to its metrics: a short list of stages, then the test."""

import hashlib
import logging
from pathlib import Path
from typing import Any

import torch

from ltlearn.building import build
from ltlearn.runs import Metrics, RunFolder
from ltlearn.runs.loggers import Logger
from ltlearn.vision.model import NETWORK_PARTS, ImageModel, Training
from ltlearn.vision.priors import trained_prior
from ltlearn.vision.results import record_data, record_test
from ltlearn.vision.stages.assembly import Config, build_data
from ltlearn.vision.stages.base import Handover, Stage
from ltlearn.vision.stages.fit import Fit
from ltlearn.vision.stages.launch import check_launch, meet
from ltlearn.vision.stages.rehearsal import Rehearsal
from ltlearn.vision.stages.training import idle_trainer, trainer_options
from ltlearn.vision.stages.workshop import FinishedStages, Workshop

log = logging.getLogger(__name__)


class ImageJob:
    def __init__(self, config: Config) -> None:
        self.config = config
        self.trainer_options = trainer_options(config["trainer"])
        self._trainer = idle_trainer(self.trainer_options)
        self.processes, self.is_launched = self._trainer.world_size, check_launch(self._trainer)
        stages = [self._optional("pretrain"), self._optional("unlabeled"), Fit(), self._optional("rebalance")]
        self.stages: list[Stage] = [stage for stage in stages if stage]
        self.reusable = FinishedStages(config["reuse"])
        self.data = build_data(config)
        self.has_validation = self.data.has_validation
        self.start = Handover(config, self.data, {"data": self.data.digest()})
        self.rehearsal = Rehearsal(self.trainer_options, self.processes)
        self.untrained = self._go_through(self.rehearsal)
        self.reusable.check_useful(self.rehearsal.wanted)
        self.data_digest = hashlib.sha256(" ".join(self.untrained.inputs.values()).encode()).hexdigest()

    def estimate(self, speeds: dict[Any, float]) -> dict[str, float]:
        with torch.random.fork_rng(devices=[]):
            return self.rehearsal.estimate(self.reusable.find, speeds)

    def save_untrained(self, folder: Path) -> None:
        self._save(self.untrained, folder)

    def join(self, folder: RunFolder) -> bool:
        meet(self._trainer, folder.path, self.data_digest)
        if not self._trainer.is_global_zero:
            logging.disable(logging.INFO)
            self._go_through(Workshop(folder, [], self.trainer_options, self.reusable))
        return self._trainer.is_global_zero

    def run(self, folder: RunFolder, loggers: list[Logger]) -> Metrics:
        data, counts = self.data, self.data.class_counts
        log.info(
            f"Training {_parameters(self.untrained.network):,} parameters on {sum(counts):,} images in "
            f"{data.num_classes} classes ({max(counts):,} down to {min(counts):,} each), "
            f"in {self.trainer_options['precision']}."
        )
        log.info("%s", data.describe())
        del self.untrained, self.rehearsal  # to free their networks
        workshop = Workshop(folder, loggers, self.trainer_options, self.reusable)
        result = self._go_through(workshop)
        network = result.network
        self._save(result, folder.model)
        record_data(data, folder)
        test = record_test(network, data.test_dataloader(), data.source.test.pixels, data.class_names, counts, folder)
        metrics: Metrics = {
            "train/size": sum(counts),
            "train/epochs": self.trainer_options["max_epochs"],
            "train/parameters": _parameters(network),
        }
        assert result.module is not None
        result.module.network = network  # so that it reports on the saved model, which may have a new head
        return metrics | workshop.metrics | test | result.module.finish(data, folder.path)

    def _save(self, result: Handover, folder: Path) -> None:
        parts = {name: result.config[name] for name in NETWORK_PARTS}
        data, prior = self.data, trained_prior(result.module, result.data.train_split.labels)
        if result.config.get("rebalance"):
            prior = [1 / data.num_classes] * data.num_classes
        training = Training(data.class_counts, prior, self.start.inputs["data"])
        ImageModel(result.network, parts, data.class_names, data.preprocessing, training).save(folder)

    def _optional(self, name: str) -> Stage | None:
        # A stage builds the nodes below it itself, when it knows the data.
        return build(name, self.config.get(name) and {**self.config[name], "_recursive_": False})

    def _go_through(self, workshop: Workshop) -> Handover:
        handover = self.start
        with torch.random.fork_rng(devices=[]):  # the caller's random numbers stay its own
            for stage in self.stages:
                handover = stage.run(handover, workshop)
        return handover


def _parameters(network: torch.nn.Module) -> int:
    return sum(parameter.numel() for parameter in network.parameters())
