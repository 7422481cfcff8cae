"""Scoring a split after every epoch, or after some, and remembering the best one."""

from collections.abc import Callable, Container
from typing import Any

from torch import nn

from ltlearn.runs import Metrics


class BestEpoch:
    """`evaluate` gives metrics named `<split>/...`; the highest `criterion` wins, and the later epoch on a tie."""

    def __init__(
        self,
        split: str,
        criterion: str,
        evaluate: Callable[[nn.Module], Metrics],
        keep_weights: bool,
        epochs: Container[int] | None = None,
    ) -> None:
        self.split, self.key = split, f"{split}/{criterion}"
        self.evaluate, self.keep_weights, self.epochs = evaluate, keep_weights, epochs
        self.metrics: dict[str, Any] = {}
        self.weights: dict[str, Any] = {}

    def observe(self, network: nn.Module, epoch: int) -> Metrics:
        if self.epochs is not None and epoch not in self.epochs:
            return {}
        metrics = self.evaluate(network)
        if not self.metrics or metrics[self.key] >= self.metrics[self.key]:
            self.metrics = {f"{self.split}/epoch": epoch, **metrics}
            if self.keep_weights:
                self.weights = {name: value.clone() for name, value in network.state_dict().items()}
        return metrics

    def state_dict(self) -> dict[str, Any]:
        return {"metrics": self.metrics, "weights": self.weights}

    def load_state_dict(self, state: dict[str, Any]) -> None:
        self.metrics, self.weights = state["metrics"], state["weights"]
