"""`pretrain=`: the main stage starts from a backbone that has learnt already."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

from torch import Tensor, nn

from ltlearn.building import Spec, build, call, factory
from ltlearn.errors import UserError, check_flag
from ltlearn.runs import find_model_folder
from ltlearn.vision.model import ImageModel
from ltlearn.vision.stages.assembly import build_recipe, stage_data
from ltlearn.vision.stages.base import Handover
from ltlearn.vision.stages.workshop import Workshop


@dataclass(frozen=True)
class SelfSupervised:
    """`method` trains a backbone on the training images, without their labels."""

    method: Spec
    recipe: Spec
    augment: Spec | None
    length: float = 1.0
    epochs: int | None = None
    freeze: bool = False

    def run(self, given: Handover, workshop: Workshop) -> Handover:
        config, epochs = given.config, given.stage_epochs("pretrain", self.epochs, self.length)
        data = stage_data(given.data, "pretrain", self.recipe, augment=build("pretrain.augment", self.augment))
        given.seed_weights("pretrain")
        backbone = new_backbone(given)
        known = {"backbone": backbone, "recipe": build_recipe(vars(self)), "train_size": sum(data.class_counts)}
        module = call("pretrain.method", factory("pretrain.method", self.method, known))
        # Nothing of the main stage is among them, so that all experiments can share this one.
        settings = {key: given.settings()[key] for key in ("seed", "model", "inputs")}
        settings["trainer"] = {**config["trainer"], "max_epochs": epochs}
        settings["pretrain"] = {"method": self.method, "recipe": self.recipe, "augment": self.augment}
        workshop.train("pretrain", settings, module, data, epochs)
        return hand_over(given, backbone.state_dict(), self.freeze)


@dataclass(frozen=True)
class FromRun:
    """The backbone of the finished run in `root`, which may have had other classes."""

    root: str
    freeze: bool = False

    def run(self, given: Handover, workshop: Workshop) -> Handover:
        network: Any = ImageModel.load(find_model_folder(Path(self.root))).network
        if not hasattr(network, "backbone"):
            raise UserError(f"{self.root} holds a {type(network).__name__}, which has no single backbone to take.")
        return hand_over(given.using("backbone", network.backbone), network.backbone.state_dict(), self.freeze)


def new_backbone(given: Handover) -> Any:
    return build("model", given.config["model"], {"in_channels": given.data.preprocessing.channels})


def hand_over(given: Handover, weights: Mapping[str, Tensor], freeze: bool) -> Handover:
    return replace(given, make_backbone=partial(_loaded, given, weights, check_flag("pretrain.freeze", freeze)))


def _loaded(given: Handover, weights: Mapping[str, Tensor], freeze: bool) -> nn.Module:
    """Every tensor, batch-norm statistics included, or none."""
    backbone = new_backbone(given)
    try:
        backbone.load_state_dict(weights)
    except RuntimeError as error:
        first = str(error).splitlines()[1].strip()[:120]
        raise UserError(f"The pre-trained backbone does not fit model= ({first}). Choose the same model.") from error
    backbone.pretrained = True
    return backbone.requires_grad_(False) if freeze else backbone
