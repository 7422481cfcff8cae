"""Label smoothing (Szegedy et al., CVPR 2016) for a logit-adjusted loss."""

from torch import Tensor

from ltlearn.errors import check_number
from ltlearn.vision.losses.base import Counts, as_counts
from ltlearn.vision.losses.softmax import BalancedSoftmaxLoss


class SmoothedBalancedSoftmaxLoss(BalancedSoftmaxLoss):
    """The share `smoothing` of each target is the class prior.

    Spread evenly, it would count the rare classes' rarity twice once the adjustment is removed.
    """

    prior: Tensor

    def __init__(self, class_counts: Counts, tau: float = 1.0, smoothing: float = 0.2) -> None:
        super().__init__(class_counts, tau)
        counts = as_counts(class_counts)
        self.smoothing = check_number("smoothing", smoothing, 0, 1)
        self.register_buffer("prior", (counts / counts.sum()).float(), persistent=False)

    def per_sample(self, logits: Tensor, labels: Tensor) -> Tensor:
        of_prior = -((logits + self.adjustment).log_softmax(1) * self.prior).sum(1)
        return super().per_sample(logits, labels).lerp(of_prior, self.smoothing)
