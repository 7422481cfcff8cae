"""An image run from its config to its metrics."""

import logging
from functools import partial
from typing import Any

import torch
from torch import nn

from ltlearn.errors import check_flag
from ltlearn.runs import Metrics, RunFolder
from ltlearn.runs.atomic import write_csv
from ltlearn.runs.loggers import Logger
from ltlearn.vision.model import NETWORK_PARTS, ImageModel, build_network
from ltlearn.vision.scoring import score
from ltlearn.vision.seeding import derive_seed
from ltlearn.vision.stages.assembly import Config, build_data, build_method
from ltlearn.vision.stages.selection import BestEpoch
from ltlearn.vision.stages.training import train_stage, trainer_options

log = logging.getLogger(__name__)


class ImageJob:
    def __init__(self, config: Config) -> None:
        self.config = config
        self.tests_every_epoch = check_flag("evaluation.best_test_epoch", config["evaluation"]["best_test_epoch"])
        self.trainer_options = trainer_options(config["trainer"])
        self.data = build_data(config)
        self.data_digest = self.data.digest()
        self.parts = {name: config[name] for name in NETWORK_PARTS}
        with torch.random.fork_rng(devices=[]):  # the caller's random numbers stay its own
            torch.manual_seed(derive_seed(config["seed"], "init"))
            network = build_network(self.parts, self.data.num_classes, self.data.preprocessing.channels)
            self.module = build_method(config, network, self.data)

    def run(self, folder: RunFolder, loggers: list[Logger]) -> Metrics:
        data, network = self.data, self.module.network
        metrics: Metrics = {
            "train/size": sum(data.class_counts),
            "train/epochs": self.trainer_options["max_epochs"],
            "train/parameters": sum(parameter.numel() for parameter in network.parameters()),
        }
        log.info(
            f"Training {metrics['train/parameters']:,} parameters on {metrics['train/size']:,} images in "
            f"{data.num_classes} classes ({max(data.class_counts):,} down to {min(data.class_counts):,} each), "
            f"in {self.trainer_options['precision']}."
        )
        with torch.random.fork_rng(devices=[]):
            metrics |= self._fit(folder, loggers)
        ImageModel(network, self.parts, data.class_names, data.preprocessing).save(folder.model)
        tally = score(network, data.test_dataloader(), data.num_classes)
        write_csv(folder.per_class, tally.per_class(data.class_names, data.class_counts))
        return metrics | tally.metrics("test", data.class_counts) | self.module.finish(data, folder.path)

    def _fit(self, folder: RunFolder, loggers: list[Logger]) -> Metrics:
        monitors = []
        if self.data.has_validation:
            validate = partial(self._evaluate, "val", self.data.val_dataloader)
            monitors.append(BestEpoch("val", "balanced_accuracy", validate, keep_weights=True))
        if self.tests_every_epoch:
            test = partial(self._evaluate, "selected_on_test", self.data.test_dataloader)
            monitors.append(BestEpoch("selected_on_test", "accuracy", test, keep_weights=False))
        seed = self.config["seed"]
        seconds = train_stage(
            "fit", self.module, self.data, self.trainer_options, folder.checkpoints, seed, loggers, monitors
        )
        metrics: Metrics = {"train/seconds": seconds}
        for monitor in monitors:
            metrics |= monitor.metrics
            if monitor.keep_weights:
                self.module.network.load_state_dict(monitor.weights)
        return metrics

    def _evaluate(self, split: str, batches: Any, network: nn.Module) -> Metrics:
        return score(network, batches(), self.data.num_classes).metrics(split, self.data.class_counts)
