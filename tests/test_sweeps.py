import csv
import json
from pathlib import Path

import pytest
from helpers import QUICK, command_line

import ltlearn
from ltlearn import UserError
from ltlearn.config import place_sweep
from ltlearn.config.sweeps import job_name

TABLE = ("dataset=checkerboard", "dataset.majority=1500", "learner=tree", "evaluation.bootstrap=0")


@pytest.mark.parametrize("launcher", ["basic", "joblib", "submitit_local"])
def test_a_failed_job_does_not_cost_the_others(launcher):
    words = (*TABLE, "learner.max_depth=-1,6", "-m", f"hydra/launcher={launcher}", "output_dir=my sweep (1)")
    result = command_line(*words)
    assert result.returncode == 1 and "Error: 1 of the jobs failed. The first is learner.max_depth=-1" in result.stderr
    assert "Traceback" not in result.stderr and "Rank" in result.stdout
    assert [file.parent.name for file in Path("my sweep (1)").glob("*/metrics.json")] == ["learner.max_depth=6"]


def test_a_rerun_with_more_values_trains_only_those():
    assert command_line("-m", *TABLE, "seed=1,2", "output_dir=sweep").returncode == 0
    again = command_line("-m", *TABLE, "seed=0,1,2", "output_dir=sweep")
    assert again.returncode == 0 and again.stdout.count("finished already") == 2
    (row,) = csv.DictReader(Path("sweep/report.csv").read_text().splitlines())
    assert row["seeds"] == "3"
    command = json.loads(Path("sweep/seed=0/run.json").read_bytes())["command"]
    assert "hydra" not in command and "seed=0 " in command


def test_sweeps_and_jobs_never_share_a_name():
    assert len({place_sweep(["seed=0,1"])[0] for _ in range(5)}) == 5
    names = [job_name([f"dataset.root={path}"]) for path in ("a/b", "a_b", "A_b", "../" * 99, "../" * 98)]
    assert len({name.lower() for name in names}) == 5 and all("/" not in name and len(name) < 120 for name in names)


def test_a_search_finds_the_best_on_validation_and_resumes():
    space = ("learner.max_depth=range(1,12)", "learner.ccp_alpha=tag(log,interval(1e-5,1e-2))", "experiment=spe,smote")
    words = ("task=search", "search.trials=6", *TABLE, space[0], f"+{space[1]}", space[2], "output_dir=search")
    best = ltlearn.run(*words)
    files = sorted(Path("search").glob("*/metrics.json"))
    assert len(files) == 6
    assert best.metrics["val/aucprc"] == max(json.loads(file.read_bytes())["val/aucprc"] for file in files)
    written = [file.stat().st_mtime_ns for file in files]
    assert ltlearn.run(*words).path == best.path and [file.stat().st_mtime_ns for file in files] == written
    assert sorted(Path("search").glob("*/metrics.json")) == files


@pytest.mark.parametrize(
    ("overrides", "message"),
    [
        (["loss=ce,focal", "search.metric=test/accuracy"], "must be a validation figure"),
        (["loss=ce,focal", "search.metric=selected_on_test/accuracy"], "must be a validation figure"),
        (["loss=ce,focal"], "Set dataset.val_per_class"),
        (["seed=0,1"], "lucky"),
        ([], "Name what to search"),
    ],
)
def test_a_search_never_chooses_on_test(overrides, message):
    with pytest.raises(UserError, match=message):
        ltlearn.run("task=search", "search.trials=2", *QUICK, *overrides)
    assert not Path("outputs").exists()
