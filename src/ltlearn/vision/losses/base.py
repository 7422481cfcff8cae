"""What the losses share."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

from ltlearn.errors import UserError

Counts = Sequence[int] | Tensor


class PerSampleLoss(nn.Module):
    """(B, C) logits and (B,) labels to the batch's mean loss. Subclasses write `per_sample`."""

    def per_sample(self, logits: Tensor, labels: Tensor) -> Tensor:
        """(B,) losses."""
        raise NotImplementedError

    def forward(self, logits: Tensor, labels: Tensor, reduce: bool = True) -> Tensor:
        losses = self.per_sample(logits.to(torch.promote_types(logits.dtype, torch.float32)), labels)
        return losses.mean() if reduce else losses


def per_sample_losses(loss: nn.Module, logits: Tensor, labels: Tensor) -> Tensor:
    """(B,) losses from ours, or from any module that returns one loss per image."""
    losses = loss(logits, labels, reduce=False) if isinstance(loss, PerSampleLoss) else loss(logits, labels)
    if losses.shape != labels.shape:
        raise UserError(
            f"Weighting needs one loss per image, which {type(loss).__name__} does not return. "
            "Derive it from PerSampleLoss, or give it reduction=none."
        )
    return losses


def as_counts(class_counts: Counts) -> Tensor:
    counts = torch.as_tensor(class_counts, dtype=torch.float64)
    if counts.ndim != 1 or len(counts) < 2 or not bool((counts > 0).all()):
        raise UserError("class_counts must list two or more classes, each with at least one example.")
    return counts
