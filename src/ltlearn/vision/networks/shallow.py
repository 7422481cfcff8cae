"""A shallow, wide network for short training, after Jordan, "94% on CIFAR-10 in 3.29 Seconds" (2024)."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from ltlearn.errors import UserError, check_integer
from ltlearn.vision.kernels import convolve, normalize_add_relu
from ltlearn.vision.networks.resnet import BasicBlock, ConvUnit

_PATCH = 2
_BRANCH_SCALE = 0.3  # so that each residual layer starts near the identity


class Whitening(nn.Module):
    """Each patch's cosine transform at unit variance, with both signs.

    Over space and colour, that transform is close to the principal axes of any photos, so it needs no data.
    """

    def __init__(self, in_channels: int) -> None:
        from scipy.fft import dctn

        super().__init__()
        size = in_channels * _PATCH**2
        transform = dctn(np.eye(size).reshape(size, in_channels, _PATCH, _PATCH), axes=(1, 2, 3), norm="ortho")
        filters = torch.from_numpy(transform).flatten(1).T.reshape(transform.shape)
        self.conv = nn.Conv2d(in_channels, 2 * size, _PATCH, _PATCH, bias=False).requires_grad_(False)
        self.conv.weight.copy_(torch.cat([filters, -filters]))
        self.norm = nn.BatchNorm2d(2 * size, eps=5e-4).requires_grad_(False)

    def forward(self, images: Tensor) -> Tensor:
        return normalize_add_relu(self.norm, self.conv(images))


class PooledUnit(ConvUnit):
    """Pooling before the norm leaves it a quarter of the work."""

    def forward(self, features: Tensor, shortcut: Tensor | None = None) -> Tensor:
        return normalize_add_relu(self.norm, functional.max_pool2d(convolve(self.conv, features), 2), shortcut)


class ShortBlock(nn.Module):
    """A residual block of one convolution."""

    def __init__(self, channels: int) -> None:
        super().__init__()
        self.unit = ConvUnit(channels, channels)

    def forward(self, features: Tensor) -> Tensor:
        return self.unit(features, features)


class ShallowNet(nn.Module):
    """(N, in_channels, H, W) images to (N, widths[2]) features. Images under 32 pixels are enlarged."""

    image_size = 32  # that a user's own images are scaled to

    def __init__(self, widths: Sequence[int] = (32, 96, 256), in_channels: int = 3) -> None:
        super().__init__()
        if not isinstance(widths, Sequence) or len(widths) != 3:
            raise UserError(f"widths must be three numbers such as [32,96,256], not {widths!r}.")
        first, second, self.num_features = (check_integer("each width", width, 1) for width in widths)
        self.stem = Whitening(in_channels)
        self.blocks = nn.Sequential(
            ConvUnit(self.stem.conv.out_channels, first),
            early := ShortBlock(first),
            PooledUnit(first, second),
            middle := BasicBlock(second, second),
            nn.MaxPool2d(2),
            ConvUnit(second, self.num_features),
            late := ShortBlock(self.num_features),
        )
        for layer in self.blocks.modules():
            if isinstance(layer, nn.Conv2d):
                layer.reset_parameters()  # PyTorch's smaller weights, which Muon's steps turn sooner
        for branch in (early.unit, middle.second, late.unit):
            nn.init.constant_(branch.norm.weight, _BRANCH_SCALE)

    def forward(self, images: Tensor) -> Tensor:
        return self.feature_map(images).float().amax((2, 3))

    def feature_map(self, images: Tensor) -> Tensor:
        if min(images.shape[2:]) < self.image_size:
            images = functional.interpolate(
                images, [max(side, self.image_size) for side in images.shape[2:]], mode="bilinear"
            )
        return self.blocks(self.stem(images))
