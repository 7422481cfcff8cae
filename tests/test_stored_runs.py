"""Runs that earlier versions saved keep opening. Add a folder for a new format, and never regenerate one."""

import json
import shlex
import shutil
from pathlib import Path

import numpy as np
import pytest

import ltlearn
from ltlearn.runs import Run
from ltlearn.vision import DigitsLT


@pytest.fixture(
    autouse=True, params=sorted(Path(__file__).parent.glob("fixtures/format-*")), ids=lambda path: path.name
)
def stored(request, tmp_path):
    shutil.copytree(request.param, tmp_path, dirs_exist_ok=True)


def test_the_models_predict_what_they_did():
    expected = json.loads(Path("probabilities.json").read_bytes())
    images = ltlearn.load("images").predict_proba(DigitsLT().source.test.pixels[::100])
    assert np.allclose(images, expected["images"], atol=1e-4)
    assert np.allclose(ltlearn.load("table").predict_proba("payments.csv")[:20], expected["table"], atol=1e-4)


@pytest.mark.parametrize("name", ["images", "table"])
def test_a_run_is_reprinted_by_its_command_and_reported(name):
    run = Run.open(name)
    assert ltlearn.run(*shlex.split(run.record["command"])[3:]).metrics == run.metrics
    assert f"{run.metrics['test/balanced_accuracy']:.2%}" in ltlearn.run("task=report", f"run={name}").read_text(
        "utf-8"
    )


def test_an_unfinished_run_goes_on_from_its_checkpoint():
    run = Run.open("images")
    for name in ("metrics.json", "stages/fit.safetensors", "checkpoints/fit/epoch-000012.safetensors"):
        Path("images", name).unlink()
    resumed = ltlearn.run(*shlex.split(run.record["command"])[3:])
    assert "Resuming from" in Path("images/run.log").read_text("utf-8")
    assert resumed.metrics["test/accuracy"] == pytest.approx(run.metrics["test/accuracy"], abs=0.02)
