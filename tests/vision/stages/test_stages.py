"""The optional stages in whole runs."""

import csv
import shutil

import numpy as np
import pytest
import torch
from helpers import QUICK, png, same_weights, untimed, write
from safetensors.torch import load_file

import ltlearn
from ltlearn import UserError
from ltlearn.config import compose
from ltlearn.vision import DigitsLT, SemiSupModule
from ltlearn.vision.stages import workshop
from ltlearn.vision.stages.job import ImageJob

CE = ("experiment=ce", *QUICK)


def rows(run, name):
    return list(csv.DictReader((run.path / name).read_text().splitlines()))


def weights(run):
    return load_file(run.path / "model/weights.safetensors")


@pytest.fixture
def trained(monkeypatch):
    """Each stage that is really trained: its module, data, and weights before and after."""
    stages, train_stage = {}, workshop.train_stage

    def spy(name, module, data, *rest):
        before = {key: value.clone() for key, value in module.network.state_dict().items()}
        history = train_stage(name, module, data, *rest)
        stages[name] = {"module": module, "data": data, "before": before, "after": module.network.state_dict()}
        return history

    monkeypatch.setattr(workshop, "train_stage", spy)
    return stages


@pytest.fixture(scope="module")
def ce_run(tmp_path_factory):
    return ltlearn.run(*CE, f"output_dir={tmp_path_factory.mktemp('ce')}")


@pytest.mark.parametrize("pretrain", ["rotation", "moco"])
def test_every_backbone_tensor_is_handed_over(pretrain, trained):
    ltlearn.run(*CE, f"pretrain={pretrain}", "pretrain.epochs=1")
    learnt = {key: value for key, value in trained["pretrain"]["after"].items() if key.startswith("backbone.")}
    start = trained["fit"]["before"]
    assert learnt.keys() == start.keys() - {"head.weight", "head.bias"} and any("running_var" in key for key in learnt)
    assert all(
        start[key].equal(value) and not trained["pretrain"]["before"][key].equal(value) for key, value in learnt.items()
    )


def test_both_branches_of_bbn_start_pre_trained(trained):
    ltlearn.run("experiment=bbn", *QUICK, "pretrain=rotation", "pretrain.epochs=1")
    backbone, start = trained["pretrain"]["module"].network.backbone, trained["fit"]["before"]
    trunk, last = backbone.split_last_block()
    for name, part in (("trunk", trunk), ("conventional", last), ("rebalancing", last)):
        assert all(start[f"{name}.{key}"].equal(value) for key, value in part.state_dict().items())


def test_a_frozen_backbone_from_another_run(ce_run):
    run = ltlearn.run(
        "experiment=resample", *QUICK, "pretrain=run", f"pretrain.root={ce_run.path}", "pretrain.freeze=true"
    )
    theirs, ours = weights(ce_run), weights(run)
    changed = {
        key.rpartition(".")[2] for key in ours if key.startswith("backbone") and not ours[key].equal(theirs[key])
    }
    assert changed == {"running_mean", "running_var", "num_batches_tracked"}
    with pytest.raises(UserError, match="does not fit model"):
        ltlearn.run(*CE, "model.depth=14", "pretrain=run", f"pretrain.root={ce_run.path}")


def test_the_student_learns_the_teachers_labels_and_never_the_true_ones(ce_run, trained):
    run = ltlearn.run("experiment=semisup", *QUICK, f"unlabeled.teacher={ce_run.path}")
    pool, student = DigitsLT().left_out(), trained["fit"]
    guesses = ltlearn.load(ce_run.path).predict_proba(pool.pixels).argmax(1)
    assert list(trained) == ["fit"] and isinstance(student["module"], SemiSupModule)
    assert np.array_equal(student["data"].train_split.labels[486:], guesses) and len(guesses) == 1200 - 486
    assert 0 < run.metrics["unlabeled/accuracy"] == (guesses == pool.labels).mean() < 1
    table = rows(run, "pseudo_labels.csv")
    assert [int(row["pseudo_labeled"]) for row in table] == np.bincount(guesses, minlength=10).tolist()
    both = torch.tensor([int(row["labeled"]) + int(row["pseudo_labeled"]) for row in table])
    torch.testing.assert_close(student["module"].loss.margins, 0.5 * (both.min() / both) ** 0.25)
    assert student["module"].class_weights.argmax() == both.argmin() and student["module"].defer == 0.8
    assert run.metrics["train/size"] == 486 and student["data"].batch_size == 128


def test_a_threshold_and_a_folder_of_unlabelled_images(ce_run, tmp_path):
    pixels = DigitsLT().left_out().pixels[::7]
    for index, image in enumerate(pixels):
        write(tmp_path / f"new (1)/{index % 3}/{index}.PNG", png(image))
    confidence = ltlearn.load(ce_run.path).predict_proba(pixels).max(1)
    threshold = np.sort(confidence)[49:51].mean()
    overrides = (*CE, "unlabeled=folder", "unlabeled.root=new (1)", f"unlabeled.teacher={ce_run.path}")
    run = ltlearn.run(*overrides, f"unlabeled.threshold={threshold}", "output_dir=run")
    assert [run.metrics[f"unlabeled/{key}"] for key in ("size", "kept", "accuracy")] == [102, 52, None]
    with pytest.raises(UserError, match="top confidence"):
        ltlearn.run(*overrides, "unlabeled.threshold=1")
    shutil.rmtree(tmp_path / "new (1)/0")
    with pytest.raises(UserError, match="other data"):
        ltlearn.run(*overrides, f"unlabeled.threshold={threshold}", "output_dir=run")


@pytest.mark.parametrize("rebalance", ["crt", "lws", "tau_norm", "ncm", "logit_adjust"])
def test_rebalancing_a_finished_run_changes_only_its_head(rebalance, ce_run, trained):
    short = ("rebalance.min_steps=80", "rebalance.update_statistics=false") if rebalance in ("crt", "lws") else ()
    run = ltlearn.run(*CE, f"rebalance={rebalance}", *short, f"reuse={ce_run.path}")
    ours, theirs = weights(run), weights(ce_run)
    assert {key.partition(".")[0] for key in theirs if not ours[key].equal(theirs[key])} == {"head"}
    assert list(trained) == ["rebalance"] * bool(short)
    for stage in trained.values():
        assert all(value.grad is None for value in stage["module"].network.backbone.parameters())
    test = DigitsLT().source.test
    assert (
        np.mean(ltlearn.load(run.path).predict(test.pixels) == test.labels.astype(str)) == run.metrics["test/accuracy"]
    )
    assert run.metrics["train/seconds"] == pytest.approx(
        ce_run.metrics["train/seconds"] + run.metrics["seconds/rebalance"]
    )
    assert rows(run, "history.csv")[2]["train/loss"] == rows(ce_run, "history.csv")[2]["train/loss"]


@pytest.mark.parametrize("experiment", ["bbn", "ldam", "oltr", "ftl"])
def test_other_networks_are_rebalanced_and_saved(experiment):
    run = ltlearn.run(f"experiment={experiment}", *QUICK, "rebalance=ncm")
    test = DigitsLT().source.test
    accuracy = np.mean(ltlearn.load(run.path).predict(test.pixels) == test.labels.astype(str))
    assert accuracy == run.metrics["test/accuracy"] > 0.4


def test_tau_is_the_best_on_validation_and_the_test_is_read_once(monkeypatch):
    overrides = (*CE, "dataset.val_per_class=20", "rebalance=logit_adjust")
    requests, original = [], DigitsLT.test_dataloader
    monkeypatch.setattr(DigitsLT, "test_dataloader", lambda data: requests.append(1) or original(data))
    chosen = ltlearn.run(*overrides)
    assert len(requests) == 1
    scores = {
        tau: ltlearn.run(*overrides, f"rebalance.tau={tau}", f"reuse={chosen.path}").metrics["val/balanced_accuracy"]
        for tau in (0, 1, chosen.metrics["rebalance/tau"])
    }
    assert scores[0] < chosen.metrics["val/balanced_accuracy"] == max(scores.values())


def test_reused_stages_give_the_same_result(ce_run, trained):
    reused = ltlearn.run(*CE, "unlabeled=left_out", f"reuse={ce_run.path}")
    assert "teacher" not in trained
    alone = ltlearn.run(*CE, "unlabeled=left_out")
    assert "teacher" in trained and same_weights(reused.path, alone.path)
    assert untimed(reused.metrics) == untimed(alone.metrics)
    with pytest.raises(UserError, match=r"differs in seed \(0 there, 1 now\)"):
        ltlearn.run(*CE, "seed=1", f"reuse={ce_run.path}")


def test_the_short_forms():
    for short, long in (("ssp", "pretrain=rotation"), ("semisup", "unlabeled=left_out")):
        first, second = (
            compose([*words, "output_dir=x"]).config
            for words in ([f"experiment={short}"], ["experiment=ldam_drw", long])
        )
        assert first | {"experiment": None} == second | {"experiment": None}


@pytest.mark.parametrize(
    ("overrides", "message"),
    [
        ("experiment=ldam rebalance=tau_norm", "would change nothing"),
        ("experiment=oltr rebalance=lws", "SquashedCosineHead is neither"),
        ("experiment=bbn unlabeled=left_out unlabeled.omega=0.5", "omega must stay 1"),
        ("unlabeled=left_out unlabeled.size=5", "needs 2,430 images, but there are 714"),
        ("unlabeled=left_out unlabeled.size=1 unlabeled.imbalance_ratio=10", "images of '0', but there are 0"),
        ("unlabeled=left_out dataset.imbalance_ratio=1", "has no images"),
        ("unlabeled=left_out unlabeled.size=1 unlabeled.relevance=0.5", "only for other 32x32"),
        ("unlabeled=left_out unlabeled.teacher=nowhere", "no saved model"),
        ("unlabeled=folder", "unlabeled.root needs a value"),
        ("unlabeled=folder unlabeled.root=nowhere", "nowhere is not a folder"),
        ("unlabeled=extra", "Only svhn_lt"),
        ("pretrain=rotation rebalance=crt rebalance.recipe.lr=-1", "lr must be"),
        ("pretrain=rotation pretrain.epochs=0", "pretrain.epochs"),
        ("pretrain=moco pretrain.method.momentum=2", "momentum"),
        ("rebalance=logit_adjust rebalance.tau=best", "tau must be"),
        ("reuse=nowhere", "not a folder"),
        ("experiment=spe rebalance=crt", "does not apply"),
    ],
)
def test_what_cannot_work_is_refused_before_any_training(overrides, message, tmp_path):
    with pytest.raises(UserError, match=message):
        ltlearn.run(*overrides.split())
    assert not (tmp_path / "outputs").exists()


def test_the_estimate_times_each_stage_with_the_layers_that_it_trains(monkeypatch):
    def trained(module, *_):
        return sum(each.numel() for each in module.parameters() if each.requires_grad)

    monkeypatch.setattr("ltlearn.vision.stages.rehearsal.seconds_per_step", trained)
    plain, rebalanced = (ImageJob(compose([*CE, *more]).config).estimate({}) for more in ([], ["rebalance=crt"]))
    assert plain.items() < rebalanced.items()


def test_the_estimate_counts_a_shared_stage_once():
    plain, rebalanced = (ImageJob(compose([*CE, *more]).config).estimate({}) for more in ([], ["rebalance=crt"]))
    assert len(plain) == 1 and len(plain | rebalanced) == 2 and min(rebalanced.values()) > 0
