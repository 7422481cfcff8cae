"""The saved model: weights, class names and preprocessing, with no pickle."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass
from itertools import islice
from pathlib import Path
from typing import Any, Self

import numpy as np
import safetensors.torch
import torch
from PIL import Image
from torch import nn

from ltlearn.building import Spec, build, call, factory
from ltlearn.errors import UserError
from ltlearn.runs import read_model_card, write_model_card
from ltlearn.runs.atomic import write_bytes
from ltlearn.runs.settings import flatten
from ltlearn.vision.data.batches import EVALUATION_BATCH, Preprocessing
from ltlearn.vision.data.decoding import decode
from ltlearn.vision.scoring import inference

NETWORK_PARTS = ("model", "head", "network")
# Saved models hold these names, so they must keep resolving.
SHIPPED_PARTS = frozenset(
    f"ltlearn.vision.{name}"
    for name in (
        "CifarResNet",
        "LinearHead",
        "CosineHead",
        "FoldedHead",
        "Classifier",
        "BilateralClassifier",
        "MemoryClassifier",
        "SquashedCosineHead",
        "FilteredClassifier",
    )
)
ImageInput = str | Path | Image.Image | np.ndarray | torch.Tensor


def build_network(parts: Mapping[str, Spec], num_classes: int, in_channels: int, backbone: Any = None) -> nn.Module:
    known: dict[str, Any] = {"num_classes": num_classes, "in_channels": in_channels}
    head = factory("head", parts["head"])
    known |= {"backbone": build("model", parts["model"], known) if backbone is None else backbone, "head": head}
    return call("network", factory("network", parts["network"], known))


@dataclass(frozen=True)
class ImageModel:
    network: nn.Module
    parts: Mapping[str, Spec]  # the configs that rebuild the network
    class_names: Sequence[str]
    preprocessing: Preprocessing

    def save(self, folder: Path) -> None:
        weights = {name: value.detach().cpu().contiguous() for name, value in self.network.state_dict().items()}
        write_bytes(folder / "weights.safetensors", safetensors.torch.save(weights))
        card = {"parts": self.parts, "class_names": self.class_names, "preprocessing": asdict(self.preprocessing)}
        write_model_card(folder, "images", card)

    @classmethod
    def load(cls, folder: Path, trust: Collection[str] = ()) -> Self:
        card = read_model_card(folder, ["images"])
        _check_trusted(card["parts"], SHIPPED_PARTS | ({trust} if isinstance(trust, str) else set(trust)))
        preprocessing = Preprocessing(**card["preprocessing"])
        with torch.random.fork_rng(devices=[]):
            network = build_network(card["parts"], len(card["class_names"]), preprocessing.channels)
        try:
            network.load_state_dict(safetensors.torch.load_file(folder / "weights.safetensors"))
        except (safetensors.SafetensorError, RuntimeError) as error:
            raise UserError(f"The weights in {folder} are damaged or belong to another network.") from error
        network = network.to(memory_format=torch.channels_last).eval()  # type: ignore[call-overload]
        return cls(network, card["parts"], card["class_names"], preprocessing)

    def predict_proba(self, inputs: Iterable[ImageInput] | str | Path | Image.Image) -> np.ndarray:
        """(N, classes) probabilities for image files, PIL images, or uint8 (H, W) or (H, W, C) arrays."""
        remaining = iter([inputs] if isinstance(inputs, str | Path | Image.Image) else inputs)
        probabilities = [torch.empty(0, len(self.class_names))]
        with inference(self.network) as device:
            while chunk := list(islice(remaining, EVALUATION_BATCH)):
                images = torch.from_numpy(np.stack([self._pixels(image) for image in chunk])).to(device)
                probabilities.append(self.network(self.preprocessing.normalize(images)).softmax(1).cpu())
        return torch.cat(probabilities).numpy()

    def predict(self, inputs: Iterable[ImageInput] | str | Path | Image.Image) -> np.ndarray:
        """The class name of each input."""
        return np.array(self.class_names)[self.predict_proba(inputs).argmax(1)]

    def _pixels(self, image: ImageInput) -> np.ndarray:
        if isinstance(image, np.ndarray | torch.Tensor):
            image = _from_array(np.asarray(image))
        return decode(image, self.preprocessing.channels, resize_to=self.preprocessing.size)


def _from_array(pixels: np.ndarray) -> Image.Image:
    if pixels.dtype != np.uint8 or not (pixels.ndim == 2 or (pixels.ndim == 3 and pixels.shape[2] <= 4)):
        raise UserError(
            f"Each image must be a uint8 array of shape (H, W) or (H, W, C), not {pixels.dtype} {pixels.shape}."
        )
    return Image.fromarray(pixels[..., 0] if pixels.shape[2:] == (1,) else pixels)


def _check_trusted(parts: Any, trusted: Collection[str]) -> None:
    """Hydra would call any `_target_`, also one in a list, and resolve any `${...}`."""
    for key, value in flatten(parts).items():
        if isinstance(value, list):
            _check_trusted(dict(enumerate(value)), trusted)
        if key.endswith("_target_") and (not isinstance(value, str) or value not in trusted):
            raise UserError(f"This model is built from {value}. If you trust that code, pass trust=[{value!r}].")
        if isinstance(value, str) and "${" in value:
            raise UserError(f"This model's {key} holds an interpolation, which ltlearn never saves.")
