"""Turning away images of classes that training never saw (Liu et al., CVPR 2019)."""

from collections.abc import Iterable

import torch
from torch import Tensor, nn

from ltlearn.runs import Metrics
from ltlearn.vision.scoring import inference

REJECTED = -1
Batches = Iterable[tuple[Tensor, Tensor]]


def predict_or_reject(probabilities: Tensor, threshold: float = 0.1) -> Tensor:
    """The likeliest class of each row, or -1 where its probability is below `threshold`."""
    confidence, prediction = torch.as_tensor(probabilities).max(1)
    return prediction.masked_fill(confidence < threshold, REJECTED)


def open_set_metrics(network: nn.Module, known: Batches, unknown: Batches = (), threshold: float = 0.1) -> Metrics:
    """The F-measure is that of the authors' code: a known image that is wrong or rejected is a false positive,
    and an unknown one that is accepted a false negative. Without `unknown` images it is undefined."""
    total, rejected, correct = _count(network, known, threshold)
    strangers, turned_away, _ = _count(network, unknown, threshold)
    mistakes = total - correct + strangers - turned_away
    return {
        "open_set/known_rejected": rejected / total,
        "open_set/unknown_size": strangers,
        "open_set/unknown_rejected": turned_away / strangers if strangers else None,
        "open_set/f_measure": 2 * correct / (2 * correct + mistakes) if strangers else None,
    }


def _count(network: nn.Module, batches: Batches, threshold: float) -> tuple[int, int, int]:
    total = rejected = correct = 0
    with inference(network) as device:
        for images, labels in batches:
            predictions = predict_or_reject(network(images.to(device)).softmax(1), threshold).to(labels.device)
            total += len(labels)
            rejected += int((predictions == REJECTED).sum())
            correct += int((predictions == labels).sum())
    return total, rejected, correct
