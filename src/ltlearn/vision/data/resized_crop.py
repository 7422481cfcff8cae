"""The augmentation of ImageNet training and, with stronger settings, of SimCLR and MoCo v2, on whole batches."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from ltlearn.errors import UserError, check_flag, check_number

_LUMA = torch.tensor([0.299, 0.587, 0.114])
_TO_YIQ = torch.stack([_LUMA, torch.tensor([0.596, -0.274, -0.322]), torch.tensor([0.211, -0.523, 0.312])])
_ATTEMPTS = 10
_MAX_ASPECT = 4 / 3
_BLUR_SIGMAS = (0.1 / 224, 2.0 / 224)  # as shares of the width


@dataclass(frozen=True)
class ResizedCrop:
    """A random box of at least `min_area` of the image, scaled to full size; a flip; then colour changes.

    `jitter` is the strength for brightness, contrast, saturation and hue; `jitter_chance`, `grey` and `blur` are
    probabilities. The colour changes form one matrix per image, so values are clipped once, at the end, and hue
    turns in YIQ space.
    """

    min_area: float = 0.08
    flip: bool = True
    jitter: Sequence[float] = (0.0, 0.0, 0.0, 0.0)
    jitter_chance: float = 1.0
    grey: float = 0.0
    blur: float = 0.0

    def __post_init__(self) -> None:
        check_flag("flip", self.flip)
        for name in ("min_area", "jitter_chance", "grey", "blur"):
            check_number(name, getattr(self, name), 0, 1)
        if not isinstance(self.jitter, Sequence) or len(self.jitter) != 4:
            raise UserError(f"jitter must list brightness, contrast, saturation and hue, not {self.jitter!r}.")
        for strength in self.jitter:
            check_number("each jitter", strength, 0, 1)

    def __call__(self, images: Tensor, random: torch.Generator) -> Tensor:
        count, height, width, _ = images.shape
        left, top, across, down = self.boxes(torch.full((count,), width / height), random).unbind(1)
        maps = torch.zeros(count, 2, 3)
        maps[:, 0, 0], maps[:, 0, 2] = torch.where(self.flips(count, random), -across, across), 2 * left + across - 1
        maps[:, 1, 1], maps[:, 1, 2] = down, 2 * top + down - 1
        planes = images.permute(0, 3, 1, 2).float()
        grid = functional.affine_grid(maps.to(images.device), list(planes.shape), align_corners=False)
        planes = functional.grid_sample(planes, grid, padding_mode="border", align_corners=False)
        return self.recolour(planes.permute(0, 2, 3, 1), random)

    def boxes(self, aspects: Tensor, random: torch.Generator) -> Tensor:
        """(N, 4) left, top, width and height, as fractions of images whose width over height is `aspects`."""
        return torch.from_numpy(self.place(self.luck(len(aspects), random), aspects.numpy())).float()

    def luck(self, count: int, random: torch.Generator) -> np.ndarray:
        """The random numbers of `count` boxes, which can be drawn before the images' shapes are known."""
        return torch.rand(count, _ATTEMPTS + 2, 2, generator=random).numpy()

    def place(self, luck: np.ndarray, aspects: np.ndarray) -> np.ndarray:
        area = self.min_area + (1 - self.min_area) * luck[:, 1:, 0]
        stretch = _MAX_ASPECT ** (2 * luck[:, 1:, 1] - 1) / aspects[:, None]
        sides = np.sqrt(np.stack([area * stretch, area / stretch], 2))
        # The last attempt always fits: the largest box of an allowed shape.
        nearest = aspects.clip(1 / _MAX_ASPECT, _MAX_ASPECT) / aspects
        sides[:, -1] = np.minimum(nearest[:, None] ** (1, -1), 1)
        sides = sides[np.arange(len(aspects)), (sides <= 1).all(2).argmax(1)]
        return np.hstack([(1 - sides) * luck[:, 0], sides])

    def flips(self, count: int, random: torch.Generator) -> Tensor:
        return (torch.rand(count, generator=random) < 0.5) & self.flip

    def recolour(self, images: Tensor, random: torch.Generator) -> Tensor:
        """All that follows the crop and the flip: (N, H, W, C) values from 0 to 255, to uint8."""
        if any(self.jitter) or self.grey:
            images = self._mix_colours(images.float(), random)
        if self.blur:
            images = self._blur(images.float(), random)
        return images.round().clamp_(0, 255).byte().contiguous() if images.is_floating_point() else images

    def _mix_colours(self, images: Tensor, random: torch.Generator) -> Tensor:
        count, channels = len(images), images.shape[3]
        jittered, greyed = torch.rand(2, count, generator=random) < torch.tensor([[self.jitter_chance], [self.grey]])
        changes = (2 * torch.rand(4, count, generator=random) - 1) * torch.tensor(self.jitter)[:, None] * jittered
        brightness, contrast, saturation = 1 + changes[:3]
        luma, matrices = torch.ones(1), torch.ones(count, 1, 1)
        if channels == 3:
            chroma = torch.polar(saturation * ~greyed, 2 * math.pi * changes[3])
            turns = torch.eye(3).repeat(count, 1, 1)
            turns[:, 1:, 1:] = torch.stack([chroma.real, chroma.imag, -chroma.imag, chroma.real], 1).view(-1, 2, 2)
            luma, matrices = _LUMA, _TO_YIQ.inverse() @ turns @ _TO_YIQ
        pixels, device = images.flatten(1, 2), images.device
        offsets = (pixels.mean(1) @ luma.to(device)) * (brightness * (1 - contrast)).to(device)
        matrices = (matrices * (brightness * contrast)[:, None, None]).to(device)
        return torch.baddbmm(offsets[:, None, None], pixels, matrices.mT).view(images.shape)

    def _blur(self, images: Tensor, random: torch.Generator) -> Tensor:
        chosen = (torch.rand(len(images), generator=random) < self.blur).nonzero()[:, 0]
        if not len(chosen):
            return images
        sigmas = images.shape[2] * torch.empty(len(chosen), 1).uniform_(*_BLUR_SIGMAS, generator=random)
        radius = math.ceil(3 * _BLUR_SIGMAS[1] * images.shape[2])
        taps = (-((torch.arange(-radius, radius + 1) / sigmas) ** 2) / 2).softmax(1)
        taps = taps.repeat_interleave(images.shape[3], 0).to(images.device)
        planes = images[chosen].permute(0, 3, 1, 2).flatten(0, 1)[None]
        planes = functional.pad(planes, (radius,) * 4, mode="replicate")
        for kernel in (taps[:, None, :, None], taps[:, None, None, :]):
            planes = functional.conv2d(planes, kernel, groups=len(taps))
        images[chosen] = planes[0].unflatten(0, (len(chosen), -1)).permute(0, 2, 3, 1)
        return images
