"""Choosing unlabelled images and labelling them, as Yang and Xu (NeurIPS 2020) do."""

from collections.abc import Iterable, Sequence

import numpy as np
import torch
from torch import Tensor, nn

from ltlearn.errors import UserError
from ltlearn.vision.data.profiles import check_ratio
from ltlearn.vision.scoring import inference


def pseudo_label(teacher: nn.Module, batches: Iterable[Sequence[Tensor]]) -> tuple[Tensor, Tensor]:
    """The teacher's label for each image, and its probability."""
    with inference(teacher) as device:
        best = [teacher(batch[0].to(device)).softmax(1).max(1) for batch in batches]
    return torch.cat([each.indices for each in best]).cpu(), torch.cat([each.values for each in best]).cpu()


def pool_counts(num_classes: int, size: int, imbalance_ratio: float) -> list[int]:
    """Unlabelled images per class, from the head to the tail, truncated twice as in the authors' code."""
    factor = 1 / check_ratio(imbalance_ratio)
    shape = [int(size // num_classes * factor ** (rank / (num_classes - 1))) for rank in range(num_classes)]
    return [int(count * (size / sum(shape))) if count else 0 for count in shape]


def draw(available: np.ndarray, count: int, random: np.random.Generator, what: str) -> np.ndarray:
    """`count` of the `available` positions. The authors' code silently takes fewer."""
    if count > len(available):
        raise UserError(
            f"The pool needs {count:,} {what}, but there are {len(available):,}. Lower unlabeled.size, "
            "or leave more images out with a lower dataset.max_per_class."
        )
    return random.permutation(available)[:count]
