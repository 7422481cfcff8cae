"""Counting a network's hits and misses."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager

import torch
import torchmetrics
from torch import Tensor, nn

from ltlearn.evaluation.classification import CALIBRATION_BINS, ClassTally
from ltlearn.vision.networks.operators import quick_operators


class TallyMetric(torchmetrics.Metric):
    """Sums only counts. torchmetrics' own macro averages score absent classes as 0, and its
    calibration error keeps every prediction."""

    full_state_update = False
    support: Tensor
    predicted: Tensor
    correct: Tensor
    overconfidence: Tensor
    _SCALE = 2**32  # confidences are summed as integers, so the order of the batches does not matter

    def __init__(self, num_classes: int, sync_on_compute: bool = False) -> None:
        super().__init__(sync_on_compute=sync_on_compute)
        for name in ("support", "predicted", "correct"):
            self.add_state(name, torch.zeros(num_classes, dtype=torch.long), dist_reduce_fx="sum")
        self.add_state("overconfidence", torch.zeros(CALIBRATION_BINS, dtype=torch.long), dist_reduce_fx="sum")

    def update(self, logits: Tensor, labels: Tensor) -> None:
        confidence, prediction = logits.float().softmax(1).max(1)
        hits, ones = (prediction == labels).long(), torch.ones_like(labels)
        self.support.index_add_(0, labels, ones)
        self.predicted.index_add_(0, prediction, ones)
        self.correct.index_add_(0, labels, hits)
        bins = ((confidence * CALIBRATION_BINS).ceil().long() - 1).clamp(0, CALIBRATION_BINS - 1)
        self.overconfidence.index_add_(0, bins, ((confidence - hits) * self._SCALE).long())

    def compute(self) -> dict[str, Tensor]:
        return {name: getattr(self, name) for name in ("support", "predicted", "correct", "overconfidence")}

    def tally(self) -> ClassTally:
        counts = {name: value.cpu().numpy().copy() for name, value in self.compute().items()}
        return ClassTally(**counts | {"overconfidence": counts["overconfidence"] / self._SCALE})


@contextmanager
def inference(network: nn.Module) -> Iterator[torch.device]:
    """Evaluation mode in float32, so that the figures are the saved model's on any hardware."""
    device = next(network.parameters()).device
    modes = [(module, module.training) for module in network.modules()]
    network.eval()
    try:
        with torch.no_grad(), torch.autocast(device.type, enabled=False), quick_operators(device):
            yield device
    finally:
        for module, training in modes:
            module.training = training


def score(network: nn.Module, batches: Iterable[tuple[Tensor, Tensor]], num_classes: int) -> ClassTally:
    with inference(network) as device:
        metric = TallyMetric(num_classes).to(device)
        for images, labels in batches:
            metric.update(network(images.to(device)), labels.to(device))
    return metric.tally()
