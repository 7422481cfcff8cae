"""A head on the features of a frozen backbone, started at the class means (as in LIFT: Shi et al., ICML 2024)."""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

from ltlearn.errors import UserError
from ltlearn.vision.data.batches import OrderedBatches
from ltlearn.vision.data.samplers import SamplerFactory
from ltlearn.vision.methods.loss_reweight import LossReweightModule
from ltlearn.vision.networks.operators import quick_operators
from ltlearn.vision.networks.prepared import for_bf16
from ltlearn.vision.networks.whitened import WhitenedClassifier
from ltlearn.vision.recipe import Recipe

_LEARNT = ("network.head.", "network.whitener.")


class FrozenBackboneModule(LossReweightModule):
    """Each training image passes through the backbone once, unaugmented. The epochs then cost almost nothing."""

    network: Any

    def __init__(
        self,
        network: nn.Module,
        loss: nn.Module | None = None,
        recipe: Recipe | None = None,
        class_weights: Tensor | Sequence[float] | None = None,
        sampler: SamplerFactory | None = None,
    ) -> None:
        super().__init__(network, loss, recipe, class_weights, sampler)
        self._means: Tensor | None = None
        for name, parameter in network.named_parameters():
            parameter.requires_grad_(name.startswith("head."))

    def encode_once(self, batches: OrderedBatches) -> Tensor:
        """Our DataModules call this, and then give batches of these features in place of images."""
        network = self.network.eval()
        whitens = isinstance(network, WhitenedClassifier)
        if self.trainer.precision == "bf16-mixed":
            network = for_bf16(network)
        encode = network.backbone if whitens else network.features
        with torch.no_grad(), self.trainer.precision_plugin.forward_context(), quick_operators(self.device):
            joined = torch.cat([encode(images).float() for images, _ in batches.with_progress("features")])
        if whitens:
            self.network.whitener.fit(joined, batches.labels)
            joined = self.network.whitener(joined)
        sums = torch.zeros_like(self.network.head.weight).index_add_(0, batches.labels, functional.normalize(joined))
        self._means = functional.normalize(sums)
        return joined

    def on_train_start(self) -> None:
        super().on_train_start()
        if self._means is None:
            raise UserError("FrozenBackboneModule reads the whole training set, so it needs an ltlearn DataModule.")
        if self.current_epoch == 0:  # a resumed head has moved on
            self.network.head.weight.data.copy_(self._means)

    def on_train_end(self) -> None:
        self.network.requires_grad_(True).train()  # for the stages that follow

    def on_save_checkpoint(self, checkpoint: dict[str, Any]) -> None:
        """The backbone never changes, and writing it would take longer than the epoch."""
        state = checkpoint["state_dict"]
        checkpoint["state_dict"] = {name: value for name, value in state.items() if name.startswith(_LEARNT)}

    def on_load_checkpoint(self, checkpoint: dict[str, Any]) -> None:
        checkpoint["state_dict"] = self.state_dict() | checkpoint["state_dict"]

    def forward(self, inputs: Tensor) -> Tensor:
        return self.network.head(inputs) if inputs.ndim == 2 else self.network(inputs)
