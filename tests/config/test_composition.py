import shlex

import hydra
import pytest
from helpers import QUICK, write
from hypothesis import given, settings
from hypothesis import strategies as st

import ltlearn
from ltlearn import UserError
from ltlearn.config import compose
from ltlearn.config.arguments import Arguments


def test_defaults():
    nothing = compose([]).config
    assert (nothing["experiment"], nothing["dataset"]["name"]) == ("bbn", "digits_lt")
    assert compose(["experiment=ce"]).config["dataset"]["name"] == "digits_lt"
    cifar = compose(["dataset=cifar100_lt"]).config
    assert (cifar["experiment"], cifar["trainer"]["max_epochs"], cifar["recipe"]["batch_size"]) == ("bbn", 200, 128)
    assert cifar["output_dir"] != nothing["output_dir"]


def test_the_command_line_beats_the_experiment_and_the_family():
    config = compose(["experiment=ldam_drw", "loss=focal", "method.defer=0.5", "recipe.lr=1", "head.scale=8"]).config
    assert (config["loss"]["gamma"], config["method"]["defer"], config["recipe"]["lr"]) == (1, 0.5, 1)
    assert compose(["experiment=ldam", "head.scale=8"]).config["loss"]["scale"] == 8


def test_the_data_home(monkeypatch):
    monkeypatch.setenv("LTLEARN_DATA", "my data (1)")
    assert compose(["dataset=cifar100_lt"]).config["dataset"]["root"] == "my data (1)/cifar100"
    assert compose(["dataset=svhn_lt", "data_dir=d"]).config["dataset"]["root"] == "d/svhn"


def assert_path_survives(path):
    request = compose(["dataset=cifar10_lt", f"dataset.root={path}", f"output_dir={path}"])
    assert request.config["dataset"]["root"] == request.config["output_dir"] == path
    return request


@pytest.mark.parametrize(
    "path", ["données.csv", "export (1).csv", "year=2024/a", "a,b", "007", "1e3", "it's", r"C:\a b"]
)
def test_paths_as_a_shell_passes_them(path):
    request = assert_path_survives(path)
    assert compose(shlex.split(request.command)[3:]) == request


@settings(max_examples=20)
@given(st.text("ab ,=()[]{}'\"\\:#@é*", min_size=3, max_size=12))
def test_any_path_survives(text):
    assert_path_survives(f"x{text}")


def test_an_existing_path_is_never_interpolated(tmp_path):
    (tmp_path / "${seed}").mkdir()
    assert_path_survives("${seed}")
    assert compose(["output_dir=runs/${seed}"]).config["output_dir"] == "runs/0"


def test_flags_stand_anywhere():
    arguments = Arguments.parse(["seed=0,1", "-m", "experiment=ce", "--config-dir", "mine", "--cfg", "job"])
    assert arguments == Arguments(["seed=0,1", "experiment=ce"], "mine", ["-m", "--cfg=job"])


@pytest.mark.parametrize(
    ("overrides", "message"),
    [
        ("experiment=bnn", "no experiment named 'bnn'.*ldam_drw"),
        ("dataset=cifar100", "Did you mean cifar100_lt"),
        ("trainer.max_epoch=3", "Did you mean trainer.max_epochs"),
        ("epochs=3", "Did you mean trainer.max_epochs"),
        ("experimnt=ce", "Did you mean experiment"),
        ("experiment=bbn class_weights=effective_number", "does not apply"),
        ("experiment=ce method.adaptor=equal", "no key 'method.adaptor' for experiment=ce"),
        ("bbn", "key=value"),
        ("seed=0,1", "Add -m"),
        ("seed=-1", "seed must be"),
        ("output_dir=", "empty"),
        ("hydra.run.dir=x", "output_dir"),
        ("dataset.imbalance_ratio=0.01", "100, not 0.01"),
        ("dataset.imbalance_ratio=ten", "must be a number"),
        ("dataset.imbalance_ratio=500", "smallest class empty"),
        ("dataset.max_per_class=500", "has 120 images"),
        ("dataset.profile=linear", "exp, step"),
        ("+dataset.colour=red", "colour"),
        ("dataset.max_per_class=10 dataset.imbalance_ratio=10 recipe.batch_size=128", "recipe.batch_size to at most"),
        ("experiment=bbn network=classifier", "two branches"),
        ("method.adaptor=parabola", "parabolic_decay"),
        ("experiment=ce_drw method.defer=160", "fraction"),
        ("recipe.milestones=[160,180]", "fraction"),
        ("recipe.nesterov=no", "true or false"),
        ("model.depth=30", "6n \\+ 2"),
        ("loss._target_=nowhere.Loss", "cannot load nowhere.Loss"),
        ("trainer.max_epochs=0", "at least 1"),
        ("trainer.precision=8", "Precision"),
        ("trainer.accelerator=abacus", "abacus"),
        ("+trainer.max_steps=3", "cut the schedule"),
        ("dataset=cifar10_lt", "Put cifar-10-python.tar.gz there"),
    ],
)
def test_mistakes_are_named_before_anything_is_written(overrides, message, tmp_path):
    with pytest.raises(UserError, match=message) as caught:
        ltlearn.run(*overrides.split())
    assert len(str(caught.value).splitlines()) <= 2 and not (tmp_path / "outputs").exists()


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("bbn", "# @package _global_\nseed: 1", "hidden by the shipped"),
        ("mine", "seed: 1", "@package _global_"),
        ("mine", "# @package _global_\nseed: [1", "mine.yaml"),
        ("mine", "# @package _global_\ndefaults:\n  - override /loss: nothing", "loss/nothing"),
    ],
)
def test_user_configs_that_would_go_wrong(name, content, message, tmp_path):
    write(tmp_path / f"mine/experiment/{name}.yaml", content.encode())
    with pytest.raises(UserError, match=message):
        compose([f"experiment={name}"], "mine")


def test_inside_a_users_own_hydra_app(tmp_path):
    write(tmp_path / "theirs/config.yaml", b"answer: 1")
    with hydra.initialize_config_dir(str(tmp_path / "theirs"), version_base="1.3"):
        assert ltlearn.run(*QUICK).metrics["test/size"] == 500
        assert hydra.compose("config").answer == 1
