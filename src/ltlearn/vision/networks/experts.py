"""A CIFAR ResNet whose last stage exists several times, as in SHIKE (Jin et al., CVPR 2023)."""

import torch
from torch import Tensor, nn

from ltlearn.errors import check_integer
from ltlearn.vision.networks.resnet import BasicBlock, CifarResNet, GlobalPool

_BRANCH_SCALE = 0.3  # so that each block starts near the identity


class ExpertResNet(nn.Module):
    """The experts' features stand side by side, divided by their number: a linear head gives their mean logits."""

    image_size = CifarResNet.image_size

    def __init__(self, experts: int = 3, depth: int = 20, width: int = 16, in_channels: int = 3) -> None:
        super().__init__()
        networks = [CifarResNet(depth, width, in_channels) for _ in range(check_integer("experts", experts, 1))]
        shared = len(networks[0].blocks) * 2 // 3
        self.trunk = nn.Sequential(networks[0].stem, *networks[0].blocks[:shared])
        self.experts = nn.ModuleList(nn.Sequential(*network.blocks[shared:]) for network in networks)
        self.pool = GlobalPool()
        self.num_features = experts * networks[0].num_features
        for block in self.modules():
            if isinstance(block, BasicBlock):
                nn.init.constant_(block.second.norm.weight, _BRANCH_SCALE)

    def forward(self, images: Tensor) -> Tensor:
        shared = self.trunk(images)
        return torch.cat([self.pool(expert(shared)) for expert in self.experts], dim=1) / len(self.experts)

    def apart(self, features: Tensor) -> list[Tensor]:
        """For each expert, the features that this network would give if it had no other."""
        count = len(self.experts)
        masks = torch.eye(count, device=features.device).repeat_interleave(self.num_features // count, dim=1)
        return [features * mask * count for mask in masks]
