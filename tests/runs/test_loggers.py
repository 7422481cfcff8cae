"""The real clients, offline. What they wrote is read back."""

import json
import struct
from pathlib import Path

import pytest
import wandb
import yaml
from helpers import QUICK, run_until
from tensorboard.backend.event_processing.event_file_loader import EventFileLoader
from wandb.proto.wandb_internal_pb2 import Record

import ltlearn
from ltlearn.config import compose

BLOCK, HEADER = 32_768, 7


@pytest.fixture(autouse=True)
def no_login(tmp_path, monkeypatch):
    monkeypatch.delenv("WANDB_API_KEY", raising=False)
    monkeypatch.setenv("WANDB_BASE_URL", "http://127.0.0.1:9")
    monkeypatch.setenv("WANDB_ERROR_REPORTING", "false")
    for name in ("NETRC", "WANDB_CONFIG_DIR", "WANDB_CACHE_DIR", "WANDB_DATA_DIR"):
        monkeypatch.setenv(name, str(tmp_path / name))
    yield
    wandb.teardown()


def records(file):
    """A `.wandb` file is a LevelDB log of protocol buffers."""
    content, position, pending = file.read_bytes(), HEADER, b""
    while position + HEADER <= len(content):
        if BLOCK - position % BLOCK < HEADER:
            position += BLOCK - position % BLOCK
            continue
        _, length, kind = struct.unpack_from("<IHB", content, position)
        pending += content[position + HEADER : (position := position + HEADER + length)]
        if kind in (1, 4):  # a whole record, or its last part
            yield Record.FromString(pending)
            pending = b""


def written(folder):
    found = {}
    for file in sorted(Path(folder).glob("wandb/offline-run-*/*.wandb")):
        for record in records(file):
            kind = record.WhichOneof("record_type")
            found.setdefault(kind, []).append(getattr(record, kind))
    rows = [
        {item.key or ".".join(item.nested_key): json.loads(item.value_json) for item in row.item}
        for row in found["history"]
    ]
    return found, lambda key: [row[key] for row in rows if key in row]


def test_a_resumed_image_run_is_one_wandb_run_with_curves_results_and_model(capsys):
    words = (*QUICK, "logger=wandb", "pretrain=rotation")
    run_until(2, *words)
    run = ltlearn.run(*words, "output_dir=stopped")
    assert "wandb sync" in capsys.readouterr().out and (run.path / "history.csv").exists()
    found, series = written(run.path)
    assert len({each.run_id for each in found["run"]}) == 1 and [each.exit_code for each in found["exit"]] == [1, 0]
    assert {item.key: item.value_json for item in found["run"][0].config.update}["experiment"] == '"bbn"'

    assert series("pretrain/epoch") == [1, 2, 3] and series("fit/epoch") == [1, 2, 3]
    assert series("test/accuracy") == [run.metrics["test/accuracy"]]
    assert series("by_class_size/size")[::9] == [12, 120] and series("per_class.nrows") == [10]
    assert series("head_against_tail/tail") == [run.metrics["test/few"]]
    axes = {metric.glob_name: metric.step_metric for metric in found["metric"]}
    assert axes["fit/*"] == "fit/epoch" and axes["by_class_size/*"] == "by_class_size/size"
    (model,) = [artifact for artifact in found["artifact"] if artifact.type == "model"]
    assert {entry.path for entry in model.manifest.contents} == {"model.json", "weights.safetensors"}


def test_the_table_runs_of_a_sweep_are_a_group():
    Path("sweep").mkdir()
    Path("sweep/multirun.yaml").touch()
    words = ("experiment=spe", "learner=tree", "logger=wandb", "logger.wandb.upload_model=false")
    runs = [ltlearn.run(*words, f"seed={seed}", f"output_dir=sweep/{seed}") for seed in (0, 1)]
    (first, _), (second, series) = (written(run.path) for run in runs)
    assert first["run"][0].run_id != second["run"][0].run_id
    assert first["run"][0].run_group == second["run"][0].run_group == "sweep"
    assert series("val/aucprc") == [runs[1].metrics["val/aucprc"]] and series("precision_recall/recall")[-1] == 1
    assert not any(artifact.type == "model" for artifact in second.get("artifact", ()))


def test_tensorboard():
    run = ltlearn.run(*QUICK, "logger=tensorboard")
    (file,) = (run.path / "tensorboard").iterdir()
    points = [(value.tag, event.step) for event in EventFileLoader(str(file)).Load() for value in event.summary.value]
    assert [step for tag, step in points if tag == "fit/loss"] == [1, 2, 3] and ("test/accuracy", 0) in points


def test_the_sweep_file_composes_and_chooses_on_validation():
    sweep = yaml.safe_load((Path(__file__).parents[2] / "docs/wandb_sweep.yaml").read_bytes())
    words = [word for word in sweep["command"] if "=" in word] + [f"{key}=0.1" for key in sweep["parameters"]]
    assert compose(words).config["dataset"]["val_per_class"] and sweep["metric"]["name"] == "val/balanced_accuracy"
