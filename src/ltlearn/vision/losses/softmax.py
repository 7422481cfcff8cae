"""Cross-entropy, and the losses that shift its logits by class size."""

from torch import Tensor
from torch.nn import functional

from ltlearn.errors import check_number
from ltlearn.vision.losses.base import Counts, PerSampleLoss, as_counts


class CrossEntropyLoss(PerSampleLoss):
    def per_sample(self, logits: Tensor, labels: Tensor) -> Tensor:
        return functional.cross_entropy(logits, labels, reduction="none")


class LDAMLoss(CrossEntropyLoss):
    """Cao et al., "Learning Imbalanced Datasets with Label-Distribution-Aware Margin Loss" (NeurIPS 2019).

    The logits come already multiplied by `scale`, as `CosineHead` gives them, so the margins are scaled too.
    """

    margins: Tensor

    def __init__(self, class_counts: Counts, max_margin: float = 0.5, scale: float = 30.0) -> None:
        super().__init__()
        counts = as_counts(class_counts)
        self.scale = check_number("scale", scale)
        margins = check_number("max_margin", max_margin) * (counts.min() / counts) ** 0.25
        self.register_buffer("margins", margins.float(), persistent=False)

    def per_sample(self, logits: Tensor, labels: Tensor) -> Tensor:
        shift = -self.scale * self.margins[labels, None].to(logits.dtype)
        return super().per_sample(logits.scatter_add(1, labels[:, None], shift), labels)


class BalancedSoftmaxLoss(CrossEntropyLoss):
    """Ren et al., "Balanced Meta-Softmax for Long-Tailed Visual Recognition" (NeurIPS 2020).

    Other values of `tau` give the logit-adjusted loss of Menon et al. (ICLR 2021).
    """

    adjustment: Tensor

    def __init__(self, class_counts: Counts, tau: float = 1.0) -> None:
        super().__init__()
        counts = as_counts(class_counts)
        adjustment = check_number("tau", tau) * (counts / counts.sum()).log()
        self.register_buffer("adjustment", adjustment.float(), persistent=False)

    def per_sample(self, logits: Tensor, labels: Tensor) -> Tensor:
        return super().per_sample(logits + self.adjustment, labels)
