"""Supervised contrastive losses over (N, D) projections, which they scale to unit length."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from ltlearn.errors import check_number


class SupConLoss(nn.Module):
    """Khosla et al., "Supervised Contrastive Learning" (NeurIPS 2020), equation 2.

    The authors' code also multiplies by temperature / 0.07. Rows with no other of their class add nothing.
    """

    def __init__(self, temperature: float = 0.1) -> None:
        super().__init__()
        self.temperature = check_number("temperature", temperature, 1e-3)

    def forward(self, projections: Tensor, labels: Tensor) -> Tensor:
        similarities, positives = _compare(projections, labels, len(labels), self.temperature)
        return _contrast(similarities, positives, similarities)


class BalancedContrastiveLoss(SupConLoss):
    """Zhu et al., "Balanced Contrastive Learning for Long-Tailed Visual Recognition" (CVPR 2022).

    The (C, D) prototypes bring every class into every batch, and each class enters the denominator by its mean.
    """

    def forward(self, projections: Tensor, labels: Tensor, prototypes: Tensor) -> Tensor:  # type: ignore[override]
        every_label = torch.cat([labels, torch.arange(len(prototypes), device=labels.device)])
        candidates = torch.cat([projections, prototypes])
        similarities, positives = _compare(candidates, every_label, len(labels), self.temperature)
        class_sizes = every_label.bincount()[every_label] - positives.to(similarities.dtype)
        return _contrast(similarities, positives, similarities - class_sizes.log())


def _compare(rows: Tensor, labels: Tensor, anchors: int, temperature: float) -> tuple[Tensor, Tensor]:
    """The first `anchors` rows against all rows: similarities, and which are other rows of the same class."""
    with torch.autocast(rows.device.type, enabled=False):
        rows = functional.normalize(rows.to(torch.promote_types(rows.dtype, torch.float32)))
        similarities = rows[:anchors] @ rows.T / temperature
    itself = torch.eye(anchors, len(rows), dtype=torch.bool, device=rows.device)
    positives = (labels[:anchors, None] == labels) & ~itself
    return similarities.masked_fill(itself, -1e9), positives


def _contrast(similarities: Tensor, positives: Tensor, log_terms: Tensor) -> Tensor:
    log_chances = similarities - log_terms.logsumexp(1, keepdim=True)
    return -(log_chances.where(positives, 0).sum(1) / positives.sum(1).clamp_min(1)).mean()
