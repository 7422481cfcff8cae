"""Zhang et al., "Range Loss for Deep Face Recognition with Long-Tailed Training Data" (ICCV 2017)."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from ltlearn.errors import check_integer, check_number

_FLOOR = 1e-6  # an image drawn twice can be at distance 0 from itself


class RangeLoss(nn.Module):
    """Narrows each class's `ranges` widest pairs, and parts the two nearest class means to `margin`.

    The paper's constants fit one network's feature scale. Here squared distances are measured in units of the
    batch's mean squared distance, and the ranges are averaged over classes, so the same settings fit any network.
    """

    def __init__(
        self, ranges: int = 2, margin: float = 0.5, intra_weight: float = 0.05, inter_weight: float = 0.05
    ) -> None:
        super().__init__()
        self.ranges = check_integer("ranges", ranges, 1)
        self.margin = check_number("margin", margin)
        self.intra_weight = check_number("intra_weight", intra_weight)
        self.inter_weight = check_number("inter_weight", inter_weight)

    def forward(self, features: Tensor, labels: Tensor) -> Tensor:
        with torch.autocast(features.device.type, enabled=False):
            features = features.to(torch.promote_types(features.dtype, torch.float32))
            features = features - features.mean(0)
            unit = 2 * features.square().sum() / max(len(features) - 1, 1)
            features = features / unit.clamp_min(1e-12).sqrt()
            members = functional.one_hot(labels.unique(return_inverse=True)[1]).T.to(features.dtype)
            intra, inter = self._intra(features, labels, members), self._inter(features, members)
        return self.intra_weight * intra + self.inter_weight * inter

    def _intra(self, features: Tensor, labels: Tensor, members: Tensor) -> Tensor:
        """The harmonic mean of each class's widest pairs. A class with one image has none."""
        first, second = (labels[:, None] == labels).triu(1).nonzero(as_tuple=True)
        distances = _squared_distances(features)[first, second].clamp_min(_FLOOR)
        widest = (members[:, first] * distances).topk(min(self.ranges, len(distances)), dim=1).values
        widest = widest[(widest > 0).any(1)]
        harmonic = (widest > 0).sum(1) / ((widest > 0) / widest.clamp_min(_FLOOR)).sum(1)
        return harmonic.sum() / max(len(harmonic), 1)

    def _inter(self, features: Tensor, members: Tensor) -> Tensor:
        distances = _squared_distances(members @ features / members.sum(1, keepdim=True))
        return (self.margin - distances.fill_diagonal_(torch.inf).min()).relu()


def _squared_distances(rows: Tensor) -> Tensor:
    lengths = rows.square().sum(1)
    return lengths[:, None] + lengths - 2 * rows @ rows.T
