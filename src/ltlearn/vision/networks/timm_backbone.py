"""Any model of timm (Wightman 2019) as a backbone."""

import difflib
import math
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

from ltlearn.errors import UserError, check_flag, check_integer
from ltlearn.vision.data.preprocessing import Preprocessing

# With these timm would read files, which a saved model must not make it do.
_FILE_OPTIONS = ("checkpoint_path", "pretrained_cfg", "pretrained_cfg_overlay", "cache_dir", "pretrained")
_PIXELS_PER_THREAD = 2**17
_MIN_PIXELS = 2**18  # with fewer, reading the weights takes longer than multiplying by them


class TimmBackbone(nn.Module):
    """Images to pooled features. Images of another size than `image_size`, by default the model's own, are scaled.

    `weights` is a file to take pretrained weights from, in place of the Hugging Face Hub. `options` go to
    `timm.create_model`. With `restoring`, the weights are about to be loaded from a saved model.
    """

    def __init__(
        self,
        name: str,
        pretrained: bool = True,
        image_size: int | None = None,
        weights: str | None = None,
        options: Mapping[str, Any] | None = None,
        in_channels: int = 3,
        restoring: bool = False,
    ) -> None:
        super().__init__()
        self.name, self.pretrained = name, check_flag("pretrained", pretrained)
        size = self.expected_input(name, image_size).size
        options = {"in_chans": in_channels, "num_classes": 0, **(options or {})}
        if refused := [key for key in options if key in _FILE_OPTIONS]:
            raise UserError(f"options.{refused[0]} is not allowed. Name a file of weights with model.weights.")
        if _published(name).fixed_input_size:
            options["img_size"] = size
        self.resize = Resize(size)
        self.model = _create(name, pretrained and not restoring, weights, options)
        self.num_features = getattr(self.model, "head_hidden_size", None) or self.model.num_features

    @staticmethod
    def expected_input(name: str, image_size: int | None = None, **_: Any) -> Preprocessing:
        published = _published(name)
        size = published.input_size[1:] if image_size is None else (check_integer("image_size", image_size, 8),) * 2
        crop = min(published.crop_pct, 1.0)
        return Preprocessing(size, published.mean, published.std, crop, published.interpolation)

    def forward(self, images: Tensor) -> Tensor:
        # Joining also copies: a class token is a view, and whoever kept it would keep all of the image's tokens.
        return torch.cat([self.model(self.resize(part)) for part in self._parts(images)])

    def _parts(self, images: Tensor) -> Sequence[Tensor]:
        """Inference on a CPU is up to twice as fast in parts that fit its cache."""
        if self.training or torch.is_grad_enabled() or not images.is_cpu or torch.compiler.is_compiling():
            return [images]
        pixels = max(_MIN_PIXELS, _PIXELS_PER_THREAD * torch.get_num_threads())
        return images.split(-(-pixels // math.prod(self.resize.size)))

    def feature_map(self, images: Tensor) -> Tensor:
        maps = self.model.forward_features(self.resize(images))
        if maps.ndim != 4 or maps.shape[1] != self.num_features:
            raise UserError(f"{self.name} does not end in a map of its features. Set network.attention=false.")
        return maps

    def split_last_block(self) -> tuple[nn.Module, nn.Module]:
        """Two modules that, one after the other, are this backbone."""
        from timm.models import ResNet

        model = self.model
        if not isinstance(self.model, ResNet):
            raise UserError(f"BBN needs a ResNet or ResNeXt, and {self.name} is neither. Try model=resnet18.")
        *shared, last = model.layer4
        stem = (self.resize, model.conv1, model.bn1, model.act1, model.maxpool)
        trunk = nn.Sequential(*stem, model.layer1, model.layer2, model.layer3, *shared)
        return trunk, nn.Sequential(last, model.global_pool)


class Resize(nn.Module):
    """Small images stay small in memory and in augmentation, and grow only here."""

    def __init__(self, size: Sequence[int]) -> None:
        super().__init__()
        self.size = tuple(size)

    def forward(self, images: Tensor) -> Tensor:
        return images if images.shape[2:] == self.size else functional.interpolate(images, self.size, mode="bicubic")


def _published(name: str) -> Any:
    import timm

    try:
        if isinstance(name, str) and timm.is_model(name):
            return timm.get_pretrained_cfg(name) or timm.models.PretrainedCfg()
    except RuntimeError:  # an unknown tag
        pass
    close = difflib.get_close_matches(str(name), timm.list_models() + timm.list_pretrained(), n=3)
    raise UserError(f"timm has no model {name!r}." + (f" Did you mean {' or '.join(close)}?" if close else ""))


def _create(name: str, pretrained: bool, weights: str | None, options: dict[str, Any]) -> Any:
    import timm

    if not pretrained:
        return timm.create_model(name, **options)
    if weights is not None:
        options["pretrained_cfg_overlay"] = {"file": str(Path(weights).expanduser()), "custom_load": False}
    try:
        return timm.create_model(name, pretrained=True, **options)
    except TypeError:
        raise
    except Exception as error:  # the Hub's client, its HTTP library and safetensors each have their own
        reason = (str(error).strip().splitlines() or [type(error).__name__])[0][:200]
        raise UserError(
            f"Cannot load the pretrained weights of {name} from {weights or 'huggingface.co'} ({reason}).\n"
            "Name a copy of its model.safetensors with model.weights=, or train from scratch with "
            "experiment=balanced_softmax model.pretrained=false."
        ) from error
