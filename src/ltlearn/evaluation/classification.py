"""Multi-class figures from a few counts per class."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ltlearn.runs import Metrics

CALIBRATION_BINS = 15


def shot_group(train_count: int) -> str:
    """The groups of Kang et al. (ICLR 2020)."""
    return "many" if train_count > 100 else "medium" if train_count >= 20 else "few"


@dataclass(frozen=True)
class ClassTally:
    support: np.ndarray  # examples of each class
    predicted: np.ndarray  # predictions of each class
    correct: np.ndarray
    overconfidence: np.ndarray  # for each confidence bin, the sum of confidence minus correctness

    def metrics(self, split: str, train_counts: Sequence[int] | None = None) -> Metrics:
        """Means over classes leave out those that the split lacks."""
        size, present = int(self.support.sum()), self.support > 0
        recall = self.correct[present] / self.support[present]
        figures: Metrics = {
            "size": size,
            "accuracy": float(self.correct.sum() / size),
            "balanced_accuracy": float(recall.mean()),
        }
        if train_counts is not None:
            groups = np.array([shot_group(count) for count in train_counts])[present]
            for name in ("many", "medium", "few"):
                figures[name] = float(recall[groups == name].mean()) if name in groups else None
        figures["macro_f1"] = float(np.mean(2 * self.correct[present] / (self.support + self.predicted)[present]))
        figures["ece"] = float(np.abs(self.overconfidence).sum() / size)
        return {f"{split}/{name}": value for name, value in figures.items()}

    def per_class(self, class_names: Sequence[str], train_counts: Sequence[int]) -> list[dict[str, Any]]:
        columns = (class_names, train_counts, self.support.tolist(), self.predicted.tolist(), self.correct.tolist())
        return [
            {
                "label": label,
                "class": name,
                "train_count": train_count,
                "group": shot_group(train_count),
                "test_count": support,
                "accuracy": _ratio(correct, support),
                "precision": _ratio(correct, predicted),
                "f1": _ratio(2 * correct, support + predicted) if support else None,
            }
            for label, (name, train_count, support, predicted, correct) in enumerate(zip(*columns, strict=True))
        ]


def _ratio(part: int, whole: int) -> float | None:
    return part / whole if whole else None
