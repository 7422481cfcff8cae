"""AutoAugment's CIFAR policy (Cubuk et al., CVPR 2019) and Cutout (DeVries and Taylor, 2017) on whole batches."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import ClassVar

import torch
from torch import Tensor
from torchvision import transforms
from torchvision.transforms.v2 import functional

from ltlearn.errors import check_integer
from ltlearn.vision.data.augment import CropFlip

POLICY = transforms.AutoAugment(transforms.AutoAugmentPolicy.CIFAR10).policies
_MAX_SHIFT = 150 / 331
# Each takes (N, C, H, W) images and a signed strength of at most 1. The ranges are torchvision's.
OPERATIONS: dict[str, Callable[[Tensor, float], Tensor]] = {
    "AutoContrast": lambda images, _: functional.autocontrast(images),
    "Equalize": lambda images, _: functional.equalize(images),
    "Invert": lambda images, _: functional.invert(images),
    "Brightness": lambda images, s: functional.adjust_brightness(images, 1 + 0.9 * s),
    "Color": lambda images, s: functional.adjust_saturation(images, 1 + 0.9 * s),
    "Contrast": lambda images, s: functional.adjust_contrast(images, 1 + 0.9 * s),
    "Sharpness": lambda images, s: functional.adjust_sharpness(images, 1 + 0.9 * s),
    "Posterize": lambda images, s: functional.posterize(images, 8 - round(4 * abs(s))),
    "Solarize": lambda images, s: functional.solarize(images, 255 * (1 - abs(s))),
    "Rotate": lambda images, s: functional.rotate(images, 30 * s),
    "ShearY": lambda images, s: functional.affine(
        images, 0, [0, 0], 1, [0, math.degrees(math.atan(0.3 * s))], center=[0, 0]
    ),
    "TranslateX": lambda images, s: functional.affine(images, 0, [int(_MAX_SHIFT * images.shape[3] * s), 0], 1, [0, 0]),
    "TranslateY": lambda images, s: functional.affine(images, 0, [0, int(_MAX_SHIFT * images.shape[2] * s)], 1, [0, 0]),
}


@dataclass(frozen=True)
class AutoAugment(CropFlip):
    """Crop and flip, one sub-policy per image, then a black square of side `cutout`."""

    cutout: int = 16
    bytes_at_once: ClassVar[int] = 2**25  # a call has about 100 groups of images, however few are in each

    def __post_init__(self) -> None:
        super().__post_init__()
        check_integer("cutout", self.cutout)

    def __call__(self, images: Tensor, random: torch.Generator) -> Tensor:
        images = super().__call__(images, random)
        planes, count = images.permute(0, 3, 1, 2), len(images)
        chosen = torch.randint(len(POLICY), (count,), generator=random)
        luck, negative = torch.rand(2, count, generator=random), torch.rand(2, count, generator=random) < 0.5
        for index, steps in enumerate(POLICY):
            for step, (name, probability, level) in enumerate(steps):
                applies = (chosen == index) & (luck[step] < probability)
                for sign, group in ((-1, applies & negative[step]), (1, applies & ~negative[step])):
                    if group.any():
                        rows = group.nonzero()[:, 0].to(images.device, non_blocking=True)
                        planes[rows] = OPERATIONS[name](planes[rows], sign * (level or 0) / 9)
        rows, columns = (self._span(count, size, random).to(images.device) for size in images.shape[1:3])
        return images.masked_fill_((rows[:, :, None] & columns[:, None, :])[..., None], 0)

    def _span(self, count: int, size: int, random: torch.Generator) -> Tensor:
        distance = torch.arange(size) - torch.randint(size, (count, 1), generator=random) + self.cutout // 2
        return (distance >= 0) & (distance < self.cutout)
