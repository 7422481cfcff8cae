"""Augmentation of whole uint8 (N, H, W, C) batches, with a separate draw for each image."""

from collections.abc import Callable
from dataclasses import dataclass

import torch
from torch import Tensor
from torch.nn import functional

from ltlearn.errors import check_flag, check_integer

Augmentation = Callable[[Tensor, torch.Generator], Tensor]


@dataclass(frozen=True)
class CropFlip:
    """Pad with black, crop to the first size at a random place, and mirror half of the images."""

    padding: int = 4
    flip: bool = True

    def __post_init__(self) -> None:
        check_integer("padding", self.padding)
        check_flag("flip", self.flip)

    def __call__(self, images: Tensor, random: torch.Generator) -> Tensor:
        count, height, width, channels = images.shape
        top, left = torch.randint(2 * self.padding + 1, (2, count, 1), generator=random)
        mirrored = (torch.rand(count, 1, generator=random) < 0.5) & self.flip
        padded = functional.pad(images, (0, 0) + (self.padding,) * 4)
        rows = top + torch.arange(height) + padded.shape[1] * torch.arange(count)[:, None]
        columns = left + torch.where(mirrored, torch.arange(width).flip(0), torch.arange(width))
        rows, columns = (each.to(images.device, non_blocking=True) for each in (rows, columns))
        pixels = (rows * padded.shape[2])[:, :, None] + columns[:, None, :]
        return padded.reshape(-1, channels).index_select(0, pixels.flatten()).view(images.shape)
