"""Whole image runs."""

import csv
import json
import shutil

import helpers
import numpy as np
import pytest
import torch
from helpers import QUICK
from PIL import Image

import ltlearn
from ltlearn.config import compose
from ltlearn.vision import CIFAR10LT, DigitsLT
from ltlearn.vision.stages import job

# Experiment: loss, weighted, sampler in the last epoch, deferred.
EXPERIMENTS = {
    "ce": ("CrossEntropyLoss", False, "ShuffleSampler", False),
    "focal": ("FocalLoss", False, "ShuffleSampler", False),
    "reweight": ("CrossEntropyLoss", True, "ShuffleSampler", False),
    "resample": ("CrossEntropyLoss", False, "ClassBalancedSampler", False),
    "cb_ce": ("CrossEntropyLoss", True, "ShuffleSampler", False),
    "cb_focal": ("SigmoidFocalLoss", True, "ShuffleSampler", False),
    "ce_drw": ("CrossEntropyLoss", True, "ShuffleSampler", True),
    "ce_drs": ("CrossEntropyLoss", False, "ClassBalancedSampler", True),
    "ldam": ("LDAMLoss", False, "ShuffleSampler", False),
    "ldam_drw": ("LDAMLoss", True, "ShuffleSampler", True),
    "balanced_softmax": ("BalancedSoftmaxLoss", False, "ShuffleSampler", False),
}


def column(run, name, file="history.csv"):
    return [float(row[name]) for row in csv.DictReader((run.path / file).read_text().splitlines())]


def accuracy_of_saved_model(path, split):
    return np.mean(ltlearn.load(path).predict(split.pixels) == split.labels.astype(str))


@pytest.mark.parametrize(("experiment", "parts"), EXPERIMENTS.items())
def test_experiment_has_its_parts(experiment, parts):
    module = job.ImageJob(compose([f"experiment={experiment}"]).config).untrained.module
    weighted = module.class_weights is not None
    assert (type(module.loss).__name__, weighted, type(module.sampler([0, 1])).__name__, module.defer == 0.8) == parts
    assert type(module.network.head).__name__ == ("CosineHead" if "ldam" in experiment else "LinearHead")
    assert (module.reduction == "batch_mean") == experiment.startswith("cb_")


def test_the_run_folder():
    run = ltlearn.run(*QUICK, "dataset.imbalance_ratio=2")
    expected = {"config.yaml", "run.json", "run.log", "history.csv", "checkpoints", "stages", "model", "per_class.csv"}
    assert {file.name for file in run.path.glob("[!.]*")} == expected | {
        "metrics.json",
        "report.html",
        "test_predictions.csv",
        "mistakes",
    }
    assert json.loads((run.path / "metrics.json").read_text()) == run.metrics
    assert run.metrics["test/few"] is None and run.metrics["test/size"] == 500 and run.metrics["train/seconds"] > 0
    assert column(run, "epoch") == [1, 2, 3] and "${" not in (run.path / "config.yaml").read_text()
    assert sum(column(run, "train_count", "per_class.csv")) == run.metrics["train/size"]
    assert np.mean(column(run, "accuracy", "per_class.csv")) == pytest.approx(run.metrics["test/balanced_accuracy"])
    assert json.loads((run.path / "run.json").read_text())["versions"]["torch"] in torch.__version__


def test_the_seed_decides_the_result_and_the_callers_generator_is_left_alone():
    state = torch.get_rng_state()
    first, again, other = (ltlearn.run(*QUICK, f"seed={seed}").path for seed in (0, 0, 1))
    assert helpers.same_weights(first, again) and not helpers.same_weights(first, other)
    assert torch.get_rng_state().equal(state)


def test_the_test_split_is_scored_once(monkeypatch):
    requests, original = [], DigitsLT.test_dataloader
    monkeypatch.setattr(DigitsLT, "test_dataloader", lambda data: requests.append(1) or original(data))
    run = ltlearn.run(*QUICK, "dataset.val_per_class=10")
    assert len(requests) == 1 and not any("selected_on_test" in key for key in run.metrics)


def test_the_best_epoch_on_validation_is_the_saved_one():
    # The rate soars in the last two epochs, which ruins them.
    run = ltlearn.run(*QUICK, "trainer.max_epochs=6", "recipe.gamma=20", "dataset.val_per_class=20")
    scores, data = column(run, "val/balanced_accuracy"), DigitsLT(val_per_class=20)
    assert scores[run.metrics["val/epoch"] - 1] == max(scores) > scores[-1]
    assert accuracy_of_saved_model(run.path, data.source.train.take(data.indices["val"])) == pytest.approx(max(scores))


def test_validation_may_skip_epochs_but_never_the_last():
    run = ltlearn.run(*QUICK, "trainer.max_epochs=5", "dataset.val_per_class=10", "evaluation.validate_every=2")
    rows = csv.DictReader((run.path / "history.csv").read_text().splitlines())
    assert [row["epoch"] for row in rows if row["val/accuracy"]] == ["2", "4", "5"]


def test_the_best_test_epoch_is_an_extra_that_changes_nothing(capsys):
    plain, peeking = ltlearn.run(*QUICK), ltlearn.run(*QUICK, "evaluation.best_test_epoch=true")
    assert helpers.same_weights(plain.path, peeking.path)
    assert peeking.metrics["selected_on_test/accuracy"] == max(column(peeking, "selected_on_test/accuracy"))
    assert "selected on test" in capsys.readouterr().out


def test_divergence_stops_the_run_and_keeps_the_good_epochs(tmp_path):
    with pytest.raises(ltlearn.UserError, match="NaN or infinite in epoch 3"):
        ltlearn.run(*QUICK, "recipe.gamma=1e30", "output_dir=run")
    assert len(list((tmp_path / "run/checkpoints/fit").iterdir())) == 2 and not (tmp_path / "run/metrics.json").exists()


def test_data_may_move_but_not_change(tmp_path):
    helpers.write_folders(tmp_path / "a", helpers.random_splits(10, (32, 32, 3)), CIFAR10LT.data.class_names)
    overrides = ("experiment=ce", "dataset=cifar10_lt", "dataset.imbalance_ratio=6", *QUICK, "output_dir=run")
    first = ltlearn.run(*overrides, "dataset.root=a")
    (tmp_path / "a").rename(tmp_path / "b")
    assert ltlearn.run(*overrides, "dataset.root=b").metrics == first.metrics
    next((tmp_path / "b/test/cat").iterdir()).unlink()
    with pytest.raises(ltlearn.UserError, match="other data"):
        ltlearn.run(*overrides, "dataset.root=b")


def test_a_moved_run_predicts_files_images_and_arrays_alike(tmp_path):
    shutil.move(ltlearn.run(*QUICK).path, tmp_path / "moved")
    model, pixels = ltlearn.load("moved"), DigitsLT().source.test.pixels[0]
    Image.fromarray(pixels[..., 0]).convert("RGB").save("digit.png")
    Image.fromarray(pixels[..., 0].astype(np.uint16) * 257).save("deep.png")
    rows = model.predict_proba(["digit.png", tmp_path / "deep.png", Image.open("digit.png"), pixels, pixels[..., 0]])
    assert np.allclose(rows, rows[0], atol=1e-6) and rows[0].sum() == pytest.approx(1)
    assert model.predict([]).shape == (0,) and model.predict(Image.new("RGB", (50, 30))).shape == (1,)
    with pytest.raises(ltlearn.UserError, match="uint8"):
        model.predict([pixels / 255])


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda card: card["parts"].update(model={"_target_": "os.mkdir", "path": "ran"}), "trust"),
        (lambda card: card["parts"]["model"].update(depth=[{"_target_": "os.mkdir", "path": "ran"}]), "trust"),
        (lambda card: card["parts"]["model"].update(depth="${oc.env:HOME}"), "interpolation"),
        (lambda card: card["parts"]["model"].update(depth=14), "another network"),
        (lambda card: card.update(format_version=99), "Upgrade"),
    ],
)
def test_loading_takes_nothing_on_trust(change, message, tmp_path):
    path = ltlearn.run(*QUICK, "trainer.max_epochs=1").path
    card = json.loads((path / "model/model.json").read_text())
    change(card)
    (path / "model/model.json").write_text(json.dumps(card))
    with pytest.raises(ltlearn.UserError, match=message):
        ltlearn.load(path)
    assert not (tmp_path / "ran").exists()


def test_real_cifar100_trains(real_data):
    root = f"dataset.root={real_data('cifar100')}"
    run = ltlearn.run("experiment=ce", "dataset=cifar100_lt", root, "model.depth=8", "trainer.max_epochs=2")
    assert (run.metrics["train/size"], run.metrics["test/size"]) == (10_847, 10_000)
    assert run.metrics["test/accuracy"] > 0.04
