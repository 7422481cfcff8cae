"""A stopped run ends with the weights of one that never stopped."""

import errno
import re
import signal
import subprocess
import sys
import time
from pathlib import Path

import helpers
import pytest
from helpers import QUICK, run_until, same_weights

import ltlearn
from ltlearn.vision import CIFAR10LT


def assert_resumes(overrides):
    resumed, whole = ltlearn.run(*overrides, "output_dir=stopped"), ltlearn.run(*overrides, "output_dir=whole")
    assert same_weights(resumed.path, whole.path)
    assert helpers.untimed(resumed.metrics) == helpers.untimed(whole.metrics)
    histories = [(run.path / "history.csv").read_text().splitlines() for run in (resumed, whole)]
    assert [row.split(",")[:4] for row in histories[0]] == [row.split(",")[:4] for row in histories[1]]
    assert re.search("Resuming|is taken from", (resumed.path / "run.log").read_text())


@pytest.mark.parametrize(
    "overrides",
    [
        ("experiment=bbn", "method.adaptor=beta"),
        ("experiment=manifold_mixup_two_samplers", "mixing.layers=[images,features]"),
        ("experiment=meta_weight_net", "recipe.batch_size=256"),
        ("experiment=oltr",),
        ("experiment=ftl", "method.first_stage=0.2"),
        ("experiment=bcl",),
        ("experiment=ce", "averaging=ema", "averaging.window=0.5", "mixing=cutmix"),
        ("experiment=pretrained", "model=resnet32"),
        ("experiment=ce", "dataset.val_per_class=10", "evaluation.validate_every=3"),
        ("experiment=ldam_drw", "trainer.precision=32-true"),
        ("experiment=ce_drs", "dataset.val_per_class=10", "evaluation.best_test_epoch=true"),
    ],
)
def test_after_two_stops(overrides):
    overrides = (*QUICK, "trainer.max_epochs=5", *overrides)
    run_until(2, *overrides)
    run_until(5, *overrides)
    assert_resumes(overrides)


@pytest.mark.parametrize(
    "overrides",
    [
        ("experiment=ldam_drw", "pretrain=moco", "unlabeled.omega=0.5", "rebalance=lws"),
        ("experiment=bbn", "pretrain=rotation", "rebalance=crt", "dataset.val_per_class=10"),
    ],
)
def test_after_a_stop_in_every_stage(overrides):
    overrides = (*QUICK, "unlabeled=left_out", *overrides, "pretrain.epochs=3", "rebalance.epochs=3")
    for stage in ("pretrain", "teacher", "fit", "rebalance"):
        run_until(2, *overrides, stage=stage)
    assert_resumes(overrides)


def test_with_the_cpu_kernels(tmp_path):
    helpers.write_cifar(tmp_path / "data", helpers.random_splits(10, (32, 32, 3), (30, 2)), CIFAR10LT.data.class_names)
    overrides = ("experiment=ce", "dataset=cifar10_lt", "dataset.root=data", "dataset.imbalance_ratio=3", *QUICK)
    run_until(2, *overrides)
    assert_resumes(overrides)


def test_from_the_checkpoint_before_a_damaged_one(tmp_path):
    run_until(3, *QUICK)
    newest = max((tmp_path / "stopped/checkpoints/fit").iterdir())
    newest.write_bytes(newest.read_bytes()[:-100])
    assert_resumes(QUICK)


def test_after_the_last_epoch():
    (ltlearn.run(*QUICK, "output_dir=stopped").path / "metrics.json").unlink()
    assert_resumes(QUICK)


@pytest.mark.skipif(sys.platform == "win32", reason="POSIX signals")
@pytest.mark.parametrize(("sent", "status"), [(signal.SIGTERM, 143), (signal.SIGINT, 130)])
def test_after_a_signal(sent, status, tmp_path):
    overrides = (*QUICK, "trainer.max_epochs=25")
    command = [sys.executable, "-m", "ltlearn", *overrides, "output_dir=stopped"]
    options = {"stderr": subprocess.PIPE, "preexec_fn": lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)}
    with subprocess.Popen(command, text=True, **options) as process:
        while not list(tmp_path.glob("stopped/checkpoints/fit/epoch-*")):
            assert process.poll() is None
            time.sleep(0.01)
        process.send_signal(sent)
        errors = process.communicate()[1]
    assert process.returncode == status and "Traceback" not in errors
    assert not (tmp_path / "stopped/metrics.json").exists()
    assert_resumes(overrides)


@pytest.mark.skipif(sys.platform != "linux", reason="it forks")
def test_after_kills_at_random_moments():
    result = subprocess.run([sys.executable, helpers.__file__.replace("helpers.py", "faults.py"), "2"])
    assert result.returncode == 0


def test_after_a_full_disk(monkeypatch):
    def write(path, content, write=Path.write_bytes):
        if "epoch-000002" in path.name:
            write(path, content[:100])
            raise OSError(errno.ENOSPC, "No space left on device")
        return write(path, content)

    with monkeypatch.context() as patch, pytest.raises(OSError, match="No space"):
        patch.setattr(Path, "write_bytes", write)
        ltlearn.run(*QUICK, "output_dir=stopped")
    assert [file.name for file in Path("stopped/checkpoints/fit").iterdir()] == ["epoch-000001.safetensors"]
    assert_resumes(QUICK)
