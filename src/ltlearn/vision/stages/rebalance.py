"""`rebalance=`: a new head for the trained backbone."""

from dataclasses import dataclass, replace
from typing import Any

import torch

from ltlearn.building import Spec, build
from ltlearn.errors import UserError, check_flag, check_integer, check_number
from ltlearn.runs import Metrics
from ltlearn.vision.methods.loss_reweight import LossReweightModule
from ltlearn.vision.networks.heads import FoldedHead
from ltlearn.vision.rebalancing import ClassScale, features_of, logit_adjusted, nearest_class_mean, tau_normalized
from ltlearn.vision.scoring import score
from ltlearn.vision.stages.assembly import build_recipe, stage_data
from ltlearn.vision.stages.base import Handover
from ltlearn.vision.stages.fit import evaluate, new_network
from ltlearn.vision.stages.workshop import Tensors, Workshop

TAUS = [tenths / 10 for tenths in range(21)]


@dataclass(frozen=True)
class _HeadTraining:
    """Only the head has gradients, so the backbone costs one forward pass."""

    recipe: Spec
    sampler: Spec
    length: float = 0.15
    epochs: int | None = None
    min_steps: int = 250  # a new head needs them, however short the main stage was
    update_statistics: bool = True  # of batch norm, as in the authors' code

    def train(self, given: Handover, network: Any, workshop: Workshop) -> None:
        for name, parameter in network.named_parameters():
            parameter.requires_grad &= name.startswith("head.")
        network.train(check_flag("rebalance.update_statistics", self.update_statistics)).head.train()
        module = LossReweightModule(
            network, recipe=build_recipe(vars(self)), sampler=build("rebalance.sampler", self.sampler)
        )
        data, epochs = (
            stage_data(given.data, "rebalance", self.recipe),
            given.stage_epochs("rebalance", self.epochs, self.length),
        )
        if self.epochs is None:
            needed = check_integer("rebalance.min_steps", self.min_steps) * data.batch_size / sum(data.class_counts)
            epochs = max(epochs, round(needed))
        workshop.train("rebalance", given.settings(), module, data, epochs)


class RetrainHead(_HeadTraining):
    """cRT. The new head is of the old one's kind, or linear where that is not a plain classifier."""

    def run(self, given: Handover, workshop: Workshop) -> Handover:
        keeps_kind = _is_plain(getattr(given.network, "head", None))
        renewed = _with_head(given, given.config["head"] if keeps_kind else {"_target_": "ltlearn.vision.LinearHead"})
        self.train(given, renewed.network, workshop)
        return _validated(renewed, workshop)


class ScaleHead(_HeadTraining):
    """LWS."""

    def run(self, given: Handover, workshop: Workshop) -> Handover:
        scaled = ClassScale(_folded(given))
        renewed = _with_folded_head(given, scaled.fixed.unit_length)
        renewed.network.head = scaled
        self.train(given, renewed.network, workshop)
        renewed.network.head = scaled.folded()
        return _validated(renewed, workshop)


class _ClosedForm:
    def solve(self, given: Handover) -> tuple[FoldedHead, Metrics]:
        raise NotImplementedError

    def finish(self, given: Handover, workshop: Workshop, unit_length: bool) -> Handover:
        def work() -> tuple[Tensors, Metrics]:
            head, metrics = self.solve(given)
            return dict(head.state_dict()), metrics

        renewed = _with_folded_head(given, unit_length)
        if weights := workshop.compute("rebalance", given.settings(), work):
            renewed.network.head.load_state_dict(weights)
        return _validated(renewed, workshop)


class NearestMean(_ClosedForm):
    def run(self, given: Handover, workshop: Workshop) -> Handover:
        return self.finish(given, workshop, unit_length=True)

    def solve(self, given: Handover) -> tuple[FoldedHead, Metrics]:
        data = given.data
        return nearest_class_mean(*features_of(given.network, data.in_order(data.train_split)), data.num_classes), {}


class LogitAdjust(_ClosedForm):
    """Without a `tau`, it is chosen on the validation split; without that too, it is 1."""

    def __init__(self, tau: float | None = None) -> None:
        self.tau = None if tau is None else check_number("tau", tau)

    def run(self, given: Handover, workshop: Workshop) -> Handover:
        return self.finish(given, workshop, _folded(given).unit_length)

    def head(self, given: Handover, tau: float) -> FoldedHead:
        return logit_adjusted(_folded(given), given.data.class_counts, tau)

    def solve(self, given: Handover) -> tuple[FoldedHead, Metrics]:
        data, tau = given.data, 1.0 if self.tau is None else self.tau
        if self.tau is None and data.has_validation:
            features = [features_of(given.network, data.val_dataloader())]

            def merit(tau: float) -> tuple[Any, float]:
                metrics = score(self.head(given, tau), features, data.num_classes).metrics("val")
                return metrics["val/balanced_accuracy"], -abs(tau - 1)

            tau = max(TAUS, key=merit)
        return self.head(given, tau), {"rebalance/tau": tau}


class TauNorm(LogitAdjust):
    def run(self, given: Handover, workshop: Workshop) -> Handover:
        if _folded(given).unit_length:
            raise UserError("rebalance=tau_norm would change nothing: a cosine head's weights all have one length.")
        return super().run(given, workshop)

    def head(self, given: Handover, tau: float) -> FoldedHead:
        return tau_normalized(_folded(given), tau)


def _is_plain(head: Any) -> bool:
    """A subclass may inherit `folded` and compute something else."""
    return "folded" in vars(type(head))


def _folded(given: Handover) -> FoldedHead:
    head = getattr(given.network, "head", given.network)
    if not _is_plain(head):
        raise UserError(
            f"This rebalance changes a linear or cosine head, and {type(head).__name__} is neither. Use crt or ncm."
        )
    return head.folded()


def _with_folded_head(given: Handover, unit_length: bool) -> Handover:
    return _with_head(given, {"_target_": "ltlearn.vision.FoldedHead", "unit_length": unit_length})


def _with_head(given: Handover, head: Spec) -> Handover:
    """A copy of the trained network with a new head, built as the saved model will be."""
    renewed = replace(given, config={**given.config, "head": head})
    given.seed_weights("rebalance")
    network: Any = new_network(renewed)
    wanted = head["_target_"].rpartition(".")[2]
    if not hasattr(network, "features") or type(getattr(network, "head", None)).__name__ != wanted:
        raise UserError(f"rebalance needs a network that is head(features(images)); {type(network).__name__} is not.")
    fresh, network.head = network.head, given.network.head
    network.load_state_dict(given.network.state_dict())
    network.head = fresh
    device = next(given.network.parameters()).device
    return replace(renewed, network=network.to(device, memory_format=torch.channels_last))


def _validated(given: Handover, workshop: Workshop) -> Handover:
    """The validation figures of the main stage no longer describe the model."""
    data, network = given.data, given.network
    if data.has_validation:
        settings = given.settings() | {"scored_on": "val"}
        workshop.compute("validate", settings, lambda: ({}, evaluate("val", data, data.val_dataloader, network)))
    return given
