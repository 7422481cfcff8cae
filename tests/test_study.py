import csv
import statistics

import pytest
from helpers import QUICK, write
from PIL import Image

import ltlearn
from ltlearn import UserError
from ltlearn.config import Variants, compose
from ltlearn.config.folders import options
from ltlearn.evaluation.study_table import StudyTable
from ltlearn.tasks.study.grid import Grid
from ltlearn.vision.stages import workshop

STUDY = b"""
title: Costs $5 or $6
source: a paper
unit: error
figure: lines
seeds: [0, 1]
bases: {teacher: experiment=ce}
rows:
  plain: experiment=ce
  a|b: experiment=ce rebalance=ncm
  pool: experiment=ldam unlabeled=left_out unlabeled.teacher=@teacher
columns:
  ten: dataset.imbalance_ratio=10
  five: dataset.imbalance_ratio=5
published: {plain: [12.5, null]}
"""


def study(*overrides):
    return ltlearn.run("task=study", "study=mine", *QUICK, *overrides, config_dir="conf")


@pytest.fixture
def trainings(tmp_path, monkeypatch):
    write(tmp_path / "conf/study/mine.yaml", STUDY)
    names, train_stage = [], workshop.train_stage
    monkeypatch.setattr(workshop, "train_stage", lambda name, *rest: names.append(name) or train_stage(name, *rest))
    return names


def test_a_study_trains_each_stage_once_and_tabulates_its_runs(trainings, capsys):
    folder = study("study.only_columns=[ten]")
    assert "8 runs to train, about 0:0" in capsys.readouterr().out.splitlines()[0]
    assert trainings == ["fit"] * 4, "one CE and one student for each seed"

    records = list(csv.DictReader((folder / "results.csv").read_text().splitlines()))
    errors = [100 - 100 * float(record["test/accuracy"]) for record in records if record["row"] == "plain"]
    assert 100 - errors[1] == pytest.approx(
        100 * ltlearn.run("experiment=ce", *QUICK, "seed=1").metrics["test/accuracy"]
    )
    line = f"| plain | {statistics.mean(errors):.2f} ± {statistics.stdev(errors):.2f} (12.50) | not run |"
    table = (folder / "table.md").read_text("utf-8")
    assert line in table and r"| a\|b |" in table and "Epochs of the main stage: 3." in table
    assert Image.open(folder / "figure.png").width > 500

    trainings.clear()
    study("study.only_columns=[ten]", "study.figure=heatmap")
    assert not trainings and (folder / "table.md").read_text("utf-8") == table


@pytest.mark.parametrize(
    ("overrides", "message"),
    [
        (["rebalance=tau_norm"], "pool, ten: rebalance=tau_norm would change nothing"),
        (["trainer.max_epoch=3"], "plain, ten: .*Did you mean trainer.max_epochs"),
        (["study.only_rows=[nothing]"], "Choose from: plain"),
        (["seed=1"], "study.seeds"),
        (["~study.bases.teacher"], "@teacher"),
        (["study.published.plain=[1]"], "one figure or null for each column"),
    ],
)
def test_a_mistake_in_any_cell_is_refused_before_training(overrides, message, trainings):
    with pytest.raises(UserError, match=message):
        study("study.seeds=0", *overrides)
    assert not trainings


def test_one_failure_does_not_cost_the_other_runs(trainings, tmp_path):
    with pytest.raises(UserError, match=r"1 of the runs failed.*plain, ten.*NaN"):
        study("study.seeds=0", "study.only_rows=plain", "study.columns.ten=recipe.gamma=1e30")
    assert len((tmp_path / "outputs/studies/mine/results.csv").read_text().splitlines()) == 2


def test_a_users_files_are_not_overwritten(trainings, tmp_path):
    write(tmp_path / "mine/results.csv", b"theirs")
    with pytest.raises(UserError, match="would be lost"):
        study("output_dir=mine")


def test_without_a_name_the_studies_are_listed():
    with pytest.raises(UserError, match="bbn_table1"):
        ltlearn.run("task=study")


def test_the_tsne_figure():
    words = ("task=study", "study=tsne_ssp", "dataset=digits_lt", "study.only_rows=CE", *QUICK)
    assert Image.open(ltlearn.run(*words) / "figure.png").width > 900


def test_the_hardness_figure():
    folder = ltlearn.run("task=study", "study=spe_hardness_bins", "study.only_rows=tree")
    assert Image.open(folder / "figure.png").width > 1500


@pytest.mark.parametrize("name", options("study"))
def test_a_shipped_study_composes(name):
    """A diagonal through the grid meets every row and every column."""
    config = compose(["task=study", f"study={name}", "study.seeds=0"]).config["study"]
    grid, variants = Grid(config, ()), Variants(None)
    rows, columns = list(grid.rows), list(grid.columns)
    StudyTable(config, rows, columns)
    diagonal = {(rows[i % len(rows)], columns[i % len(columns)]) for i in range(max(len(rows), len(columns)))}
    cells = [cell for cell in grid.cells() if (cell.row, cell.column) in diagonal]
    for cell in cells + [grid.base(base, 0) for base in grid.bases]:
        assert variants.request(cell.words(dict.fromkeys(grid.bases, "base")), {}).config["task"] == "train"


def test_runs_at_once_wait_only_for_the_stages_and_bases_that_they_share(trainings):
    folder = study("study.only_columns=[ten]", "study.seeds=[0]", "study.at_once=2")
    logs = [file.read_text("utf-8") for file in folder.glob("runs/*/run.log")]
    assert (
        not trainings
        and len(logs) == 4
        and "not run" not in (folder / "table.md").read_text("utf-8").split("| plain |")[1][:12]
    )
    assert sum("The stage fit is taken from" in log for log in logs) == 2, "CE is trained once"
