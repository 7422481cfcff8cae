"""What every shipped image experiment must do. A new file in conf/experiment is tested without being named here."""

import csv

import numpy as np
import pytest
import torch
from torch.optim.optimizer import register_optimizer_step_post_hook

import ltlearn
from ltlearn.config import compose
from ltlearn.config.folders import options
from ltlearn.runs.settings import flatten
from ltlearn.vision import DigitsLT, ImageMethod
from ltlearn.vision.model import ImageModel

SMALL = {"model.depth": 8, "rebalance.min_steps": 30, "pretrain.epochs": 1}
CONFIGS = {name: compose([f"experiment={name}"]).config for name in options("experiment", None)}
EXPERIMENTS = [pytest.param(name, config, id=name) for name, config in CONFIGS.items() if config["kind"] == "images"]


def train(experiment, config, *overrides):
    """Each part is cut down if the experiment has it."""
    small = [f"{key}={value}" for key, value in SMALL.items() if key in flatten(config)]
    if config["model"].get("pretrained"):
        small += ["model.name=test_vit", "model.image_size=32", "model.pretrained=false"]
    return ltlearn.run(f"experiment={experiment}", "dataset=digits_lt", *small, *overrides)


class Witness:
    """Notes which parameters are meant to train, and which of them an optimiser sees a gradient for."""

    def __init__(self):
        self.trainable, self.moved, self.batch_sizes, self.model = {}, set(), set(), None

    def start(self, module):
        self.trainable |= {value: name for name, value in module.named_parameters() if value.requires_grad}

    def batch(self, batch):
        self.batch_sizes.add(len(batch[0] if isinstance(batch[0], torch.Tensor) else batch[0][0]))
        return batch

    def step(self, optimizer, *_):
        given = [value for group in optimizer.param_groups for value in group["params"] if value.grad is not None]
        assert all(value.grad.isfinite().all() for value in given)
        self.moved.update(value for value in given if value not in self.moved and value.grad.any())


@pytest.fixture
def witness(monkeypatch):
    witness, save = Witness(), ImageModel.save
    monkeypatch.setattr(ImageMethod, "on_fit_start", lambda module: witness.start(module))
    monkeypatch.setattr(ImageMethod, "on_after_batch_transfer", lambda module, batch, index: witness.batch(batch))
    monkeypatch.setattr(ImageModel, "save", lambda model, path: setattr(witness, "model", model) or save(model, path))
    with register_optimizer_step_post_hook(witness.step):
        yield witness


@pytest.mark.parametrize(("experiment", "config"), EXPERIMENTS)
def test_it_learns_and_its_saved_model_predicts_the_same(experiment, config, witness):
    run = train(experiment, config, "trainer.max_epochs=6", "recipe.lr=0.03", "recipe.batch_size=32")
    history = csv.DictReader((run.path / "history.csv").read_text().splitlines())
    losses = [float(row["train/loss"]) for row in history if row["stage"] == "fit"]
    # Not the last loss: some methods turn to the rare classes, and so to a harder task, late in the run.
    assert min(losses) < 0.85 * losses[0] and run.metrics["test/accuracy"] > 0.3
    assert witness.trainable and not [name for value, name in witness.trainable.items() if value not in witness.moved]

    test, loaded = DigitsLT().source.test, ltlearn.load(run.path)
    assert np.array_equal(loaded.predict_proba(test.pixels), witness.model.predict_proba(test.pixels))
    assert np.mean(loaded.predict(test.pixels) == test.labels.astype(str)) == run.metrics["test/accuracy"]


@pytest.mark.parametrize(("experiment", "config"), EXPERIMENTS)
def test_a_class_of_one_image_and_a_last_batch_of_one(experiment, config, witness):
    split = ("dataset.max_per_class=56", "dataset.imbalance_ratio=56")
    run = train(experiment, config, *split, "trainer.max_epochs=2", "recipe.batch_size=49", "recipe.drop_last=false")
    classes = csv.DictReader((run.path / "per_class.csv").read_text().splitlines())
    assert min(int(row["train_count"]) for row in classes) == 1 and 1 in witness.batch_sizes
    assert witness.moved and np.isfinite(witness.model.predict_proba(DigitsLT().source.test.pixels[::50])).all()


# One experiment for each module, and the one that joins two batches.
MODULES = {config["method"]["_target_"]: name for name, config in CONFIGS.items() if config["kind"] == "images"}
WITH_STAGES = sorted({*MODULES.values(), "manifold_mixup_two_samplers"})


@pytest.mark.parametrize("experiment", WITH_STAGES)
def test_it_combines_with_every_stage(experiment):
    stages = ("pretrain=rotation", "unlabeled=left_out", "rebalance=crt", "rebalance.epochs=1")
    small = ("dataset.max_per_class=20", "dataset.imbalance_ratio=5", "trainer.max_epochs=2", "recipe.batch_size=64")
    run = train(experiment, CONFIGS[experiment], *stages, *small)
    assert {f"seconds/{stage}" for stage in ("pretrain", "teacher", "fit", "rebalance")} <= run.metrics.keys()
    test = DigitsLT().source.test
    assert (
        np.mean(ltlearn.load(run.path).predict(test.pixels) == test.labels.astype(str)) == run.metrics["test/accuracy"]
    )
