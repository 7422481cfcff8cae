"""Drawing images' features in two dimensions."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

MAX_NAMED = 20


class Embedding(NamedTuple):
    points: np.ndarray  # (N, 2)
    labels: np.ndarray
    split: np.ndarray  # `train` or `test`


def plot_embedding(axes: Any, embedding: Embedding, split: str, class_names: Sequence[str] | None = None) -> None:
    """One split on Matplotlib `axes`, in front of the other in grey. Many classes are coloured by training size."""
    from matplotlib import colormaps

    points, labels, splits = embedding
    own, classes = splits == split, labels.max() + 1
    if classes <= MAX_NAMED:
        colours = colormaps["tab10" if classes <= 10 else "tab20"](np.arange(classes))
    else:
        ranks = np.argsort(np.argsort(-np.bincount(labels[splits == "train"], minlength=classes), kind="stable"))
        colours = colormaps["viridis"](ranks / classes)
    axes.scatter(*points[~own].T, s=6, color="0.9", linewidths=0)
    axes.scatter(*points[own].T, s=9, color=colours[labels[own]], linewidths=0)
    for label in np.unique(labels[own]) if class_names and classes <= MAX_NAMED else ():
        box = {"facecolor": "white", "edgecolor": colours[label], "alpha": 0.8, "pad": 1.5}
        centre = np.median(points[own & (labels == label)], 0)
        axes.text(*centre, (class_names or ())[label][:24], ha="center", fontsize=8, bbox=box, parse_math=False)
    axes.set(title=split, xticks=[], yticks=[])
