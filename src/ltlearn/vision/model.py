"""The saved model: weights, class names and preprocessing, with no pickle."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import numpy as np
import safetensors.torch
import torch
from PIL import Image
from torch import Tensor, nn

from ltlearn import vision
from ltlearn.building import Spec, build, call, factory, parameter_names
from ltlearn.errors import UserError, check_choice
from ltlearn.runs import read_model_card, write_model_card
from ltlearn.runs.atomic import write_bytes
from ltlearn.runs.settings import flatten
from ltlearn.vision.data.decoding import UnreadableImage, decode_for
from ltlearn.vision.data.finding import image_files
from ltlearn.vision.data.preprocessing import Preprocessing
from ltlearn.vision.predictor import Predictor
from ltlearn.vision.priors import Prior, log_prior

NETWORK_PARTS = ("model", "head", "network")

ImageInput = str | Path | Image.Image | np.ndarray | torch.Tensor
Inputs = Iterable[ImageInput] | str | Path | Image.Image


def build_network(parts: Mapping[str, Spec], num_classes: int, in_channels: int, backbone: Any = None) -> nn.Module:
    known: dict[str, Any] = {"num_classes": num_classes, "in_channels": in_channels}
    head = factory("head", parts["head"])
    known |= {"backbone": build("model", parts["model"], known) if backbone is None else backbone, "head": head}
    return call("network", factory("network", parts["network"], known))


@dataclass(frozen=True)
class Training:
    class_counts: Sequence[int]
    prior: Sequence[float]  # the class shares that the network's probabilities assume
    data_digest: str


@dataclass(frozen=True)
class ImageModel:
    """Its inputs are image files, PIL images, or uint8 (H, W) or (H, W, C) arrays."""

    network: nn.Module
    parts: Mapping[str, Spec]  # the configs that rebuild the network
    class_names: Sequence[str]
    preprocessing: Preprocessing
    training: Training | None = None

    def save(self, folder: Path) -> None:
        state = self.network.state_dict()
        weights = {
            name: value.detach().cpu().clone(memory_format=torch.contiguous_format) for name, value in state.items()
        }
        write_bytes(folder / "weights.safetensors", safetensors.torch.save(weights))
        card = {"parts": self.parts, "class_names": self.class_names, "preprocessing": asdict(self.preprocessing)}
        write_model_card(folder, "images", card | {"training": self.training and asdict(self.training)})

    @classmethod
    def load(cls, folder: Path, trust: Collection[str] = ()) -> Self:
        card = read_model_card(folder, ["images"])
        try:
            parts, names, preprocessing = card["parts"], card["class_names"], Preprocessing(**card["preprocessing"])
            training = Training(**card["training"]) if card.get("training") else None
        except (KeyError, TypeError) as error:
            raise UserError(f"{folder / 'model.json'} is damaged, or newer than this ltlearn ({error}).") from error
        check_trusted(parts, "ltlearn.vision.networks", {trust} if isinstance(trust, str) else set(trust))
        with torch.random.fork_rng(devices=[]):
            backbone = _blank_backbone(parts, len(names), preprocessing)
            network = build_network(parts, len(names), preprocessing.channels, backbone)
        try:
            network.load_state_dict(safetensors.torch.load_file(folder / "weights.safetensors"))
        except (safetensors.SafetensorError, RuntimeError, FileNotFoundError) as error:
            raise UserError(f"The weights in {folder} are missing, damaged or belong to another network.") from error
        network = network.to(memory_format=torch.channels_last).eval()  # type: ignore[call-overload]
        return cls(network, parts, names, preprocessing, training)

    def to(self, device: str | torch.device) -> Self:
        """`auto` is a GPU, if there is one."""
        try:
            wanted = torch.accelerator.current_accelerator(check_available=True) if device == "auto" else device
            return replace(self, network=self.network.to(torch.device(wanted or "cpu")))
        except (RuntimeError, AssertionError, TypeError) as error:
            raise UserError(f"Cannot use device={device}: {str(error).splitlines()[0][:100]}") from error

    def predict(self, inputs: Inputs, **options: Any) -> np.ndarray:
        """The class name of each input. The options are those of `logits`."""
        labels = [label for logits in self.logits(inputs, **options) for label in logits.argmax(1).tolist()]
        return np.array(self.class_names)[labels]

    def predict_proba(self, inputs: Inputs, **options: Any) -> np.ndarray:
        """(N, classes) probabilities, in the order of `class_names`."""
        batches = (logits.softmax(1) for logits in self.logits(inputs, **options))
        return torch.cat([torch.empty(0, len(self.class_names)), *batches]).numpy()

    def logits(
        self,
        inputs: Inputs,
        prior: Prior | None = None,
        trained_prior: Prior | None = None,
        precision: str = "auto",
        unreadable: dict[int, str] | None = None,
    ) -> Iterator[Tensor]:
        """A batch at a time. A folder stands for its images, in natural order.

        If `unreadable` is given, such images raise nothing: it gets their positions, and their rows mean nothing.
        """
        shift = self.prior_shift(prior, trained_prior)
        if isinstance(inputs, str | Path) and Path(inputs).is_dir():
            inputs = image_files(Path(inputs))
        if isinstance(inputs, np.ndarray | Tensor) and _is_one_image(inputs.shape):
            inputs = [inputs]
        remaining = iter([inputs] if isinstance(inputs, str | Path | bytes | Image.Image) else inputs)
        may_round = check_choice("precision", precision, ("auto", "32-true")) == "auto"

        def pixels(position: int, image: Any) -> np.ndarray:
            try:
                return decode_for(_from_array(image), self.preprocessing)
            except UnreadableImage as error:
                if unreadable is None:
                    raise
                unreadable[position] = error.summary
                return np.zeros((*self.preprocessing.size, self.preprocessing.channels), np.uint8)

        return self._predictor.logits(enumerate(remaining), lambda each: pixels(*each), shift, may_round)

    def prior_shift(self, prior: Prior | None = None, trained_prior: Prior | None = None) -> Tensor:
        """What Bayes' rule adds to the logits where the classes occur in the shares `prior`."""
        if prior is None:
            return torch.zeros(len(self.class_names))
        if trained_prior is None and self.training is None:
            raise UserError("This model does not record the class shares it was trained for. Set trained_prior.")
        counts, recorded = (self.training.class_counts, self.training.prior) if self.training else (None, ())
        assumed = log_prior(
            "trained_prior", recorded if trained_prior is None else trained_prior, self.class_names, counts
        )
        return torch.from_numpy(log_prior("prior", prior, self.class_names, counts) - assumed).float()

    @cached_property
    def _predictor(self) -> Predictor:
        return Predictor(self.network, self.preprocessing)


def _blank_backbone(parts: Mapping[str, Spec], num_classes: int, preprocessing: Preprocessing) -> nn.Module:
    """One that takes `restoring` is told not to fetch its pretrained weights."""
    backbone = factory("model", parts["model"], {"in_channels": preprocessing.channels, "num_classes": num_classes})
    is_told = "restoring" in parameter_names(backbone)
    return call("model", backbone, **{"restoring": True} if is_told else {})


def _is_one_image(shape: Sequence[int]) -> bool:
    """(H, W, 3) is a colour image, not H grey ones that are three pixels wide."""
    return len(shape) == 2 or (len(shape) == 3 and shape[2] <= 4)


def _from_array(image: Any) -> Any:
    if not isinstance(image, np.ndarray | Tensor):
        return image
    pixels = np.asarray(image)
    if pixels.dtype != np.uint8 or not _is_one_image(pixels.shape):
        raise UserError(
            f"Each image must be a uint8 array of shape (H, W) or (H, W, C), not {pixels.dtype} {pixels.shape}."
        )
    return Image.fromarray(pixels[..., 0] if pixels.shape[2:] == (1,) else pixels)


def check_trusted(parts: Any, package: str, trust: Collection[str]) -> None:
    """Hydra would call any `_target_`, also one in a list, and resolve any `${...}`."""
    for key, value in flatten(parts).items():
        if isinstance(value, list):
            check_trusted(dict(enumerate(value)), package, trust)
        if key.endswith("_target_") and not (isinstance(value, str) and (value in trust or _is_ours(value, package))):
            raise UserError(f"This model is built from {value}. If you trust that code, pass trust=[{value!r}].")
        if isinstance(value, str) and "${" in value:
            raise UserError(f"This model's {key} holds an interpolation, which ltlearn never saves.")


def _is_ours(target: str, package: str) -> bool:
    """The public name of a class below `package`. Saved runs hold these names, so they must keep resolving."""
    module, _, name = target.rpartition(".")
    found = getattr(vision, name) if module == vision.__name__ and name in dir(vision) else None
    return isinstance(found, type) and found.__module__.startswith(package)
