"""Choosing the probability from which a row is flagged."""

from dataclasses import dataclass

import numpy as np

from ltlearn.errors import UserError, check_number


@dataclass(frozen=True)
class ThresholdRule:
    """The best F1, unless one field is set. `cost_ratio` is the cost of a miss over that of a false alert."""

    precision: float | None = None
    recall: float | None = None
    cost_ratio: float | None = None

    def __post_init__(self) -> None:
        for name in self.requirements:
            check_number(f"threshold.{name}", getattr(self, name), 1e-9, 1e9 if name == "cost_ratio" else 1)
        if len(self.requirements) > 1:
            raise UserError(f"Set only one of threshold.{' and threshold.'.join(self.requirements)}.")

    @property
    def requirements(self) -> list[str]:
        return [name for name, value in vars(self).items() if value is not None]

    def choose(self, probabilities: np.ndarray, is_positive: np.ndarray) -> float:
        from sklearn.metrics import precision_recall_curve  # slow to load, and prediction does without

        if self.cost_ratio is not None:
            return 1 / (1 + self.cost_ratio)  # Elkan (2001); it holds because the probabilities are calibrated
        precision, recall, cuts = precision_recall_curve(is_positive, probabilities)
        precision, recall = precision[:-1], recall[:-1]
        if self.recall is not None:
            best = np.flatnonzero(recall >= self.recall)[-1]
        elif self.precision is not None:
            if precision.max() < self.precision:
                raise UserError(
                    f"No threshold reaches a precision of {self.precision} on the validation rows; the highest is "
                    f"{precision.max():.3f}. Lower threshold.precision, in a new output_dir."
                )
            best = np.lexsort((precision, recall, precision >= self.precision))[-1]
        else:
            best = np.argmax(precision * recall / np.maximum(precision + recall, 1e-300))
        # Halfway to the next score, so that a new row just like the last flagged one is flagged too.
        return float((cuts[best] + cuts[max(best - 1, 0)]) / 2)


def decide(probabilities: np.ndarray, thresholds: np.ndarray, rare: int) -> np.ndarray:
    """Two classes: the rare one from its threshold on. More: the class that is highest relative to its threshold."""
    if probabilities.shape[1] == 2:
        return np.where(probabilities[:, rare] >= thresholds[rare], rare, 1 - rare)
    return (probabilities / np.maximum(thresholds, 1e-300)).argmax(1)
