"""What a network expects of its input. It is saved with the weights."""

from collections.abc import Sequence
from dataclasses import dataclass

import torch
from torch import Tensor

Box = tuple[float, float, float, float]  # left, top, width and height, as fractions of the image


@dataclass(frozen=True)
class Preprocessing:
    size: Sequence[int]  # height, width
    mean: Sequence[float]
    std: Sequence[float]
    crop_fraction: float = 1.0  # of the scaled image's shorter side: 0.875 scales to 256 and crops 224
    interpolation: str = "bicubic"

    @property
    def channels(self) -> int:
        return len(self.mean)

    @property
    def scaled_size(self) -> tuple[int, int]:
        """The height and width that an image is scaled to cover before its centre is cropped."""
        return int(self.size[0] / self.crop_fraction), int(self.size[1] / self.crop_fraction)

    def centre_box(self, width: int, height: int) -> Box:
        """Rounds as torchvision's Resize and CenterCrop do, so that they can stand in for it."""
        down, across = self.scaled_size
        down, across = max(down, across * height // width), max(across, down * width // height)
        top, left = round((down - self.size[0]) / 2), round((across - self.size[1]) / 2)
        return left / across, top / down, self.size[1] / across, self.size[0] / down

    def normalize(self, pixels: Tensor) -> Tensor:
        """uint8 (N, H, W, C) to a network's input."""
        rows = pixels.float().flatten(2)  # whole rows vectorise; three channels do not
        statistics = torch.tensor([self.mean, self.std], dtype=rows.dtype).to(rows.device, non_blocking=True)
        mean, std = 255 * statistics.repeat(1, pixels.shape[2])
        return rows.sub_(mean).div_(std).view(pixels.shape).permute(0, 3, 1, 2)


IMAGENET = Preprocessing((224, 224), (0.485, 0.456, 0.406), (0.229, 0.224, 0.225), 0.875, "bilinear")
