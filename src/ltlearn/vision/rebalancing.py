"""New heads for a trained backbone: Kang et al. (ICLR 2020), and the logit adjustment of Menon et al. (ICLR 2021)."""

from collections.abc import Iterable, Sequence
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

from ltlearn.vision.losses.base import Counts, as_counts
from ltlearn.vision.networks.heads import FoldedHead
from ltlearn.vision.scoring import inference


class ClassScale(nn.Module):
    """Learnable weight scaling: one factor per class on a head that stays as it is."""

    def __init__(self, head: FoldedHead) -> None:
        super().__init__()
        self.fixed = head.requires_grad_(False)
        self.scale = nn.Parameter(torch.ones(head.out_features))

    def forward(self, features: Tensor) -> Tensor:
        return self.scale * self.fixed(features)

    def folded(self) -> FoldedHead:
        return FoldedHead.of(
            self.scale[:, None] * self.fixed.weight, self.scale * self.fixed.bias, self.fixed.unit_length
        )


def tau_normalized(head: FoldedHead, tau: float) -> FoldedHead:
    """Each class's weights over their length to the power `tau`, and no bias."""
    return FoldedHead.of(head.weight / head.weight.norm(dim=1, keepdim=True) ** tau, 0 * head.bias, head.unit_length)


def logit_adjusted(head: FoldedHead, class_counts: Counts, tau: float) -> FoldedHead:
    counts = as_counts(class_counts)
    return FoldedHead.of(head.weight, head.bias - tau * (counts / counts.sum()).log().to(head.bias), head.unit_length)


def nearest_class_mean(features: Tensor, labels: Tensor, num_classes: int) -> FoldedHead:
    """Features are centred and scaled to unit length. The logits are those of round Gaussians about the class means."""
    centre = features.mean(0)
    directions = functional.normalize(features - centre)
    sums = directions.new_zeros(num_classes, directions.shape[1]).index_add_(0, labels, directions)
    means = sums / torch.bincount(labels, minlength=num_classes)[:, None]
    variance = (directions - means[labels]).square().mean().clamp_min(1e-6)
    head = FoldedHead.of(means / variance, -means.square().sum(1) / (2 * variance), unit_length=True)
    head.centre.copy_(centre)
    return head


def features_of(network: Any, batches: Iterable[Sequence[Tensor]]) -> tuple[Tensor, Tensor]:
    """What the network's head is given for each image, and the labels. A network of one piece gives its logits."""
    encode = getattr(network, "features", network)
    with inference(network) as device:
        pairs = [(encode(images.to(device)).cpu(), labels.cpu()) for images, labels in batches]
    return torch.cat([features for features, _ in pairs]), torch.cat([labels for _, labels in pairs])
