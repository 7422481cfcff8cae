"""The CIFAR ResNet of He et al., "Deep Residual Learning for Image Recognition" (CVPR 2016), section 4.2."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from ltlearn.errors import UserError, check_integer
from ltlearn.vision.kernels import add_residual, convolve, normalize_add_relu


class ConvUnit(nn.Module):
    """3x3 convolution, batch norm, an optional shortcut, ReLU."""

    def __init__(self, in_channels: int, out_channels: int, stride: int = 1) -> None:
        super().__init__()
        self.conv = nn.Conv2d(in_channels, out_channels, 3, stride, padding=1, bias=False)
        self.norm = nn.BatchNorm2d(out_channels)
        self.reset_parameters()

    def reset_parameters(self) -> None:
        nn.init.kaiming_normal_(self.conv.weight)

    def forward(self, features: Tensor, shortcut: Tensor | None = None) -> Tensor:
        return normalize_add_relu(self.norm, convolve(self.conv, features), shortcut)


class BasicBlock(nn.Module):
    """A block that widens also halves the resolution. Its shortcut is option A: subsample and pad with zeros."""

    def __init__(self, in_channels: int, out_channels: int) -> None:
        super().__init__()
        self.padding = (out_channels - in_channels) // 2
        self.first = ConvUnit(in_channels, out_channels, stride=2 if self.padding else 1)
        self.second = ConvUnit(out_channels, out_channels)

    def forward(self, features: Tensor) -> Tensor:
        if not self.padding:
            return add_residual(self.first, self.second, features)
        # A 1x1 pool subsamples like a slice, but its gradient stays channels-last.
        subsampled = functional.avg_pool2d(features, kernel_size=1, stride=2)
        shortcut = functional.pad(subsampled, (0, 0, 0, 0, self.padding, self.padding))
        return self.second(self.first(features), shortcut)


class GlobalPool(nn.Module):
    def forward(self, features: Tensor) -> Tensor:
        return features.mean((2, 3), dtype=torch.promote_types(features.dtype, torch.float32))


class CifarResNet(nn.Module):
    """(N, in_channels, H, W) images to (N, 4 * width) features. The defaults give the 0.46M ResNet-32."""

    image_size = 32  # that a user's own images are scaled to

    def __init__(self, depth: int = 32, width: int = 16, in_channels: int = 3) -> None:
        super().__init__()
        blocks_per_stage, rest = divmod(check_integer("depth", depth, 8) - 2, 6)
        if rest or check_integer("width", width, 2) % 2:
            raise UserError(f"depth must be 6n + 2 (20, 32, 56) and width even, not {depth} and {width}.")
        widths = [width * factor for factor in (1, 2, 4) for _ in range(blocks_per_stage)]
        self.stem = ConvUnit(in_channels, width)
        self.blocks = nn.Sequential(*map(BasicBlock, [width, *widths[:-1]], widths, strict=True))
        self.pool = GlobalPool()
        self.num_features = widths[-1]

    def forward(self, images: Tensor) -> Tensor:
        return self.pool(self.feature_map(images))

    def feature_map(self, images: Tensor) -> Tensor:
        return self.blocks(self.stem(images))

    def split_last_block(self) -> tuple[nn.Module, nn.Module]:
        """Two modules that, one after the other, are this backbone."""
        *shared, last = self.blocks
        return nn.Sequential(self.stem, *shared), nn.Sequential(last, self.pool)
