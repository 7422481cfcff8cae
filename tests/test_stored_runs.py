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

FIXTURES = Path(__file__).parent / "fixtures"


@pytest.fixture(params=sorted(FIXTURES.glob("format-*/*/")), ids=lambda path: f"{path.parent.name}/{path.name}")
def name(request, tmp_path):
    shutil.copytree(request.param.parent, tmp_path, dirs_exist_ok=True)
    return request.param.name


def test_a_model_predicts_what_it_did(name):
    expected = json.loads(Path("probabilities.json").read_bytes())[name]
    inputs = DigitsLT().source.test.pixels[::100] if name == "images" else "payments.csv"
    assert np.allclose(ltlearn.load(name).predict_proba(inputs)[:20], expected, atol=1e-4)


def test_a_run_is_reprinted_by_its_command_and_reported(name):
    run = Run.open(name)
    assert ltlearn.run(*shlex.split(run.record["command"])[3:]).metrics == run.metrics
    assert f"{run.metrics['test/balanced_accuracy']:.2%}" in ltlearn.run("task=report", f"run={name}").read_text(
        "utf-8"
    )


def test_an_unfinished_run_goes_on_from_its_checkpoint():
    shutil.copytree(FIXTURES / "format-1/images", "images")
    run = Run.open("images")
    for name in ("metrics.json", "stages/fit.safetensors", "checkpoints/fit/epoch-000012.safetensors"):
        Path("images", name).unlink()
    resumed = ltlearn.run(*shlex.split(run.record["command"])[3:])
    assert "Resuming from" in Path("images/run.log").read_text("utf-8")
    assert resumed.metrics["test/accuracy"] == pytest.approx(run.metrics["test/accuracy"], abs=0.02)
