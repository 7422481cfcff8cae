"""Lin et al., "Focal Loss for Dense Object Detection" (ICCV 2017).

The factor (1 - p)^gamma is taken through its logarithm: as a power its gradient is infinite at p = 1
when gamma < 1.
"""

import torch
from torch import Tensor
from torch.nn import functional

from ltlearn.errors import check_number
from ltlearn.vision.losses.base import PerSampleLoss


class FocalLoss(PerSampleLoss):
    """-(1 - p)^gamma log p of the true class's softmax probability."""

    def __init__(self, gamma: float = 1.0) -> None:
        super().__init__()
        self.gamma = check_number("gamma", gamma)

    def per_sample(self, logits: Tensor, labels: Tensor) -> Tensor:
        others = logits.scatter(1, labels[:, None], torch.finfo(logits.dtype).min).logsumexp(1)
        return self._of_log_odds(logits.gather(1, labels[:, None])[:, 0] - others)

    def _of_log_odds(self, log_odds: Tensor) -> Tensor:
        return -(self.gamma * functional.logsigmoid(-log_odds)).exp() * functional.logsigmoid(log_odds)


class SigmoidFocalLoss(FocalLoss):
    """One sigmoid per class, summed: the focal loss of Cui et al. (CVPR 2019). gamma = 0 is their sigmoid loss."""

    def per_sample(self, logits: Tensor, labels: Tensor) -> Tensor:
        signs = torch.full_like(logits, -1).scatter(1, labels[:, None], 1)
        return self._of_log_odds(signs * logits).sum(1)
