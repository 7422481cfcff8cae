"""The config's groups as objects."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from hydra.utils import get_object
from torch import nn

from ltlearn.building import build, call, factory, missing_arguments
from ltlearn.errors import UserError, check_flag, check_integer
from ltlearn.vision.data.datamodule import LongTailedDataModule
from ltlearn.vision.data.preprocessing import IMAGENET, Preprocessing
from ltlearn.vision.methods.base import ImageMethod
from ltlearn.vision.recipe import Recipe
from ltlearn.vision.seeding import derive_seed

Config = Mapping[str, Any]
# The recipe's keys that the data module takes; the optimiser gets the others.
_BATCHING = ("batch_size", "drop_last")


def dataset_spec(config: Config) -> dict[str, Any]:
    """The keys that the data module takes."""
    return {key: value for key, value in config["dataset"].items() if key not in ("name", "image_size")}


def build_data(config: Config) -> LongTailedDataModule:
    batching = {key: config["recipe"][key] for key in _BATCHING}
    augment = build("augment", config["augment"])
    data = call("dataset", factory("dataset", dataset_spec(config)), augment=augment, seed=config["seed"], **batching)
    data.model_input = _model_input(config)
    data.setup()
    return data


def stage_data(data: LongTailedDataModule, stage: str, recipe: Config, **changes: Any) -> LongTailedDataModule:
    """The same images in the batches of another stage's recipe, and in an order of its own."""
    size = check_integer(f"{stage}.recipe.batch_size", recipe["batch_size"], 1)
    drop_last = check_flag(f"{stage}.recipe.drop_last", recipe["drop_last"])
    return data.variant(seed=derive_seed(data.seed, stage), batch_size=size, drop_last=drop_last, **changes)


def _model_input(config: Config) -> Preprocessing | None:
    """What the backbone says it expects. For one that does not, streamed images get `dataset.image_size`."""
    factory("model", config["model"])  # names a target that cannot be loaded
    backbone, size = get_object(config["model"]["_target_"]), config["dataset"].get("image_size")
    if hasattr(backbone, "expected_input"):
        if size is not None:
            raise UserError(f"This model decides the size of its images. Use model.image_size={size}.")
        return call("model", backbone.expected_input, **config["model"])
    if "image_size" not in config["dataset"]:
        return None
    size = check_integer("dataset.image_size", getattr(backbone, "image_size", 224) if size is None else size, 8)
    return replace(IMAGENET, size=(size, size), crop_fraction=IMAGENET.crop_fraction if size > 64 else 1.0)


def build_recipe(config: Config) -> Recipe:
    return build("recipe", {key: value for key, value in config["recipe"].items() if key not in _BATCHING})


def build_method(config: Config, network: nn.Module, data: LongTailedDataModule) -> ImageMethod:
    """A method gets each config group that its constructor names, so a new axis needs no code here."""
    facts: dict[str, Any] = {"class_counts": data.class_counts, "num_classes": data.num_classes}
    facts |= {"in_channels": data.preprocessing.channels}
    method = factory("method", config["method"], facts | {"network": network, "recipe": build_recipe(config)})
    groups = {
        name: build(name, config[name], facts) for name in missing_arguments(method) if _is_part(config.get(name))
    }
    module = call("method", method, **groups)
    if not isinstance(module, ImageMethod):
        raise UserError(f"method: {type(module).__name__} must derive from ltlearn.vision.ImageMethod.")
    return module


def _is_part(node: Any) -> bool:
    return isinstance(node, Mapping) and "_target_" in node
