"""The small network between features and a contrastive loss."""

from typing import Any

from torch import Tensor, nn

from ltlearn.errors import UserError, check_integer


def class_vectors(network: Any) -> Tensor:
    """The head's (num_classes, width of the features) weights."""
    weight = getattr(network.head, "weight", None)
    if not isinstance(weight, Tensor) or weight.ndim != 2:
        raise UserError(
            f"This method needs a head with one weight vector per class, which {type(network.head).__name__} "
            "lacks. Use head=linear or head=cosine."
        )
    return weight


def projection(in_features: int, out_features: int, batch_norm: bool) -> nn.Module:
    hidden = max(in_features, 512)
    return nn.Sequential(
        nn.Linear(in_features, hidden),
        nn.BatchNorm1d(hidden) if batch_norm else nn.Identity(),
        nn.ReLU(),
        nn.Linear(hidden, check_integer("projection_size", out_features, 1)),
    )
