"""The main stage: the experiment's method trains its network."""

from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from torch import nn

from ltlearn.building import build
from ltlearn.errors import check_flag, check_integer
from ltlearn.runs import Metrics
from ltlearn.vision.data.datamodule import LongTailedDataModule
from ltlearn.vision.model import NETWORK_PARTS, build_network
from ltlearn.vision.scoring import score
from ltlearn.vision.stages.assembly import build_method
from ltlearn.vision.stages.base import Handover
from ltlearn.vision.stages.selection import BestEpoch
from ltlearn.vision.stages.workshop import Workshop


@dataclass(frozen=True)
class Fit:
    name: str = "fit"

    def run(self, given: Handover, workshop: Workshop) -> Handover:
        config, data = given.config, given.data
        given.seed_weights()
        module = build_method(config, new_network(given), data)
        module.averaging = build("averaging", config.get("averaging"))
        monitors, epochs = [], config["trainer"]["max_epochs"]
        if data.has_validation:
            validate = partial(evaluate, "val", data, data.val_dataloader)
            every = config["evaluation"].get("validate_every")
            every = 1 if every is None else check_integer("evaluation.validate_every", every, 1)
            scored = {*range(every, epochs, every), epochs}
            monitors.append(BestEpoch("val", "balanced_accuracy", validate, keep_weights=True, epochs=scored))
        if check_flag("evaluation.best_test_epoch", config["evaluation"]["best_test_epoch"]):
            test = partial(evaluate, "selected_on_test", data, data.test_dataloader)
            monitors.append(BestEpoch("selected_on_test", "accuracy", test, keep_weights=False))
        workshop.train(self.name, given.settings("rebalance"), module, data, epochs, monitors)
        return replace(given, module=module, network=module.network)


def new_network(given: Handover) -> nn.Module:
    parts = {name: given.config[name] for name in NETWORK_PARTS}
    backbone = given.make_backbone() if given.make_backbone else None
    return build_network(parts, given.data.num_classes, given.data.preprocessing.channels, backbone)


def evaluate(split: str, data: LongTailedDataModule, batches: Any, network: nn.Module) -> Metrics:
    return score(network, batches(), data.num_classes).metrics(split, data.labeled_counts)
