"""The weight average against one worked out from a run without it."""

import copy

import pytest
import pytorch_lightning as pl
import torch
from fitting import backbone, fit
from helpers import QUICK, same_weights

import ltlearn
from ltlearn import UserError, vision


class EveryStep(pl.Callback):
    def __init__(self):
        self.states = []

    def on_train_batch_end(self, trainer, module, *_):
        self.states.append(copy.deepcopy(module.network.state_dict()))


def trained(callback):
    module = vision.LossReweightModule(vision.Classifier(backbone(), 10))
    fit(module, 3, vision.DigitsLT(batch_size=128), callbacks=[callback])
    return module.network.state_dict()


@pytest.mark.parametrize(("window", "memory"), [(1.0, 12), (0.25, 3), (0.01, 1)])
def test_it_is_the_mean_of_the_first_steps_and_then_forgets(window, memory):
    trained(steps := EveryStep())
    assert len(steps.states) == 12
    for name, value in trained(vision.WeightAverage(window)).items():
        history = [state[name].double() for state in steps.states]
        expected = torch.stack(history[:memory]).mean(0)
        for later in history[memory:]:
            expected = (expected * (memory - 1) + later) / memory
        torch.testing.assert_close(
            value.double(), expected if value.is_floating_point() else history[-1], atol=1e-5, rtol=1e-5
        )


@pytest.mark.parametrize("experiment", ["bbn", "oltr"])
def test_the_average_is_validated_and_saved_and_leaves_training_alone(experiment):
    overrides = (f"experiment={experiment}", *QUICK, "dataset.val_per_class=10", "evaluation.validate_every=9")
    plain, averaged = ltlearn.run(*overrides), ltlearn.run(*overrides, "averaging=ema", "averaging.window=0.5")
    assert not same_weights(plain.path, averaged.path)
    losses = [
        [row.split(",")[2] for row in (run.path / "history.csv").read_text().split()] for run in (plain, averaged)
    ]
    assert losses[0] == losses[1]
    images = vision.DigitsLT(val_per_class=10).val_split
    hits = ltlearn.load(averaged.path).predict(images.pixels) == images.labels.astype(str)
    assert hits.mean() == averaged.metrics["val/accuracy"]


def test_a_users_own_trainer_validates_the_average():
    class Validated(pl.Callback):
        def on_validation_batch_end(self, trainer, module, *_):
            self.state = copy.deepcopy(module.network.state_dict())

    module, seen = vision.LossReweightModule(vision.Classifier(backbone(), 10)), Validated()
    fit(module, 3, vision.DigitsLT(val_per_class=10), callbacks=[vision.WeightAverage(1.0), seen, steps := EveryStep()])
    mean = torch.stack([state["head.weight"] for state in steps.states]).mean(0)
    for state in (seen.state, module.network.state_dict()):
        torch.testing.assert_close(state["head.weight"], mean)


def test_a_window_is_a_fraction():
    with pytest.raises(UserError, match="window"):
        ltlearn.run(*QUICK, "averaging=ema", "averaging.window=5")
