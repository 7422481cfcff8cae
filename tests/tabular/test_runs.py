"""From a user's table to a saved run and its predictions."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from tables import payments, predict, train

import ltlearn
from ltlearn import UserError
from ltlearn.config import Variants
from ltlearn.config.folders import SHIPPED, options
from ltlearn.tabular.job import TableJob
from ltlearn.tabular.methods import fit_method

EXPERIMENTS = [file.stem for file in sorted(SHIPPED.glob("experiment/*.yaml")) if "/learner" in file.read_text()]
KEYS = "train/size train/seconds test/size test/balanced_accuracy test/aucprc test/roc_auc test/f1 test/gmean"
KEYS += " test/mcc test/brier threshold"


@pytest.mark.parametrize("experiment", EXPERIMENTS)
def test_every_method_works_with_every_learner(experiment):
    assert len(EXPERIMENTS) == 10
    payments(300).to_csv("table.csv", index=False)
    for learner in options("learner"):
        words = [f"experiment={experiment}", f"learner={learner}", "dataset=table", "dataset.root=table.csv"]
        config = Variants(None).request([*words, "dataset.target=fraud"], {}).config
        config["method"] |= {"n_estimators": 2} if "n_estimators" in config["method"] else {}
        job, rows = TableJob(config), np.arange(300)
        fitted = fit_method(job.make_method, job.learner, job.source.table, rows[::2], seed=0)
        scores = fitted.uncalibrated(job.source.table.matrix(fitted.schema, rows[1::2]), 1)[:, 1]
        is_rare = job.source.table.labels[1::2] == 1
        assert scores[is_rare].mean() > scores[~is_rare].mean() + 0.05, learner


@pytest.mark.parametrize("learner", options("learner"))
def test_the_saved_model_repeats_the_test(learner):
    frame = payments(1100)
    run = train(frame, f"learner={learner}", "method.n_estimators=2", *["learner.max_iter=20"] * (learner == "mlp"))
    assert all(run.metrics[key] > 0 for key in KEYS.split())
    shutil.move(run.path, "moved")
    test = frame.iloc[TableJob(run.config).plan.rows(2)]
    model, is_fraud = ltlearn.load("moved"), test.fraud == "Yes"
    assert np.mean((model.predict_proba(test)[:, 1] - is_fraud) ** 2) == pytest.approx(run.metrics["test/brier"])
    assert np.mean(model.predict(test)[is_fraud] == "Yes") == pytest.approx(run.metrics["test/recall"])
    suffixes = {file.suffix for file in Path("moved/model").iterdir()}
    assert suffixes == {".json", ".safetensors", *[".skops"] * (learner in ("knn", "mlp", "svm"))}


def test_a_table_run_never_imports_torch():
    code = (
        "import sys, ltlearn; run = ltlearn.run('learner=knn', 'experiment=smote', 'dataset.majority=2000');"
        "ltlearn.load(run.path).predict({'x1': 0, 'x2': 1}); sys.exit('torch' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


def test_a_new_file_may_differ_in_every_harmless_way():
    run, new = train(payments()), payments(50, seed=1)
    new.loc[3, "shop"] = "Moon"
    expected = ltlearn.load(run.path).predict_proba(new)[:, 1]
    messy = new.drop(columns="fraud").assign(note="x").iloc[:, ::-1].rename(columns={"amount": "Amount "})
    messy.to_csv("new (1).csv", sep=";", decimal=",", index=False, encoding="cp1252")
    found = predict(run, "new (1).csv")
    assert list(found) == ["input", "prediction", "probability", "payment_id"]
    assert found.payment_id.tolist() == new.payment_id.tolist() and found.input.tolist()[:2] == ["1", "2"]
    assert np.allclose(found.probability.astype(float), expected)
    assert found.prediction.tolist() == np.where(expected >= run.metrics["threshold"], "Yes", "No").tolist()


def test_a_failed_prediction_names_the_cause_and_loses_nothing():
    run = train(payments())
    before = predict(run, "table.csv")
    payments().drop(columns=["age", "shop"]).to_csv("new.csv", index=False)
    with pytest.raises(UserError, match=r"lacks columns.*'age', 'shop'"):
        predict(run, "new.csv")
    assert len(pd.read_csv("predictions.csv")) == len(before) == 600
    for output, message in (("table.csv", "is the input"), ("new.csv", "would be lost")):
        with pytest.raises(UserError, match=message):
            predict(run, "table.csv", f"output={output}")


def test_a_long_file_is_scored_in_order():
    run, frame = train(payments()), payments(100)
    pd.concat([frame] * 1400).to_parquet("long.parquet", index=False)
    found = predict(run, "long.parquet")
    assert found.input.iloc[-1] == "140000" and found.probability[:100].tolist() == found.probability[-100:].tolist()


@pytest.mark.parametrize(
    ("labels", "written"),
    [(("1", "-1"), "-1"), (("7", "007"), "007"), (("EU", "NA"), "NA"), (("ok", "=1+1"), "'=1+1")],
)
def test_labels_come_back_unchanged_and_never_as_formulas(labels, written):
    frame = payments()
    frame = frame.assign(fraud=np.where(frame.fraud == "No", *labels), payment_id="@" + frame.payment_id)
    run = train(frame)
    found = predict(run, "table.csv")
    assert set(found.prediction) == {labels[0], written} and found.payment_id[0] == "'@P00000"
    assert set(ltlearn.load(run.path).predict(frame)) == set(labels)


def test_three_classes():
    frame = payments(900)
    frame["fraud"] = np.select([frame.amount > 2000, frame.shop == "Online"], ["large", "online"], "usual")
    run = train(frame, "learner=tree")
    found = predict(run, "table.csv")
    assert run.metrics["test/balanced_accuracy"] > 0.9 and run.metrics["threshold"] is None
    assert np.mean(found.prediction == frame.fraud) > 0.95 and found.probability.astype(float).mean() > 0.9


def test_evaluating_new_rows_leaves_the_run_as_it_was():
    run, new = train(payments()), payments(400, seed=1)
    new.assign(fraud=new.fraud.str.upper()).to_csv("new.csv", index=False)
    again = ltlearn.run("task=evaluate", f"run={run.path}", "input=new.csv")
    alerts = new.fraud[ltlearn.load(run.path).predict(new) == "Yes"]
    assert again.metrics["test/size"] == 400 and again.metrics["test/precision"] == np.mean(alerts == "Yes")
    assert json.loads((run.path / "metrics.json").read_text()) == run.metrics


def test_a_column_of_times_or_groups_is_no_feature():
    frame = payments(1200).assign(step=np.arange(1200) // 3, customer=np.arange(1200) % 200)
    for key, name in (("time_column", "step"), ("group_column", "customer")):
        model = ltlearn.load(train(frame, f"dataset.{key}={name}").path)
        assert len(model.predict(frame.drop(columns=name))) == 1200


@pytest.mark.parametrize(
    ("fraud", "overrides", "message"),
    [
        ("No", [], "only one class"),
        (["Yes"] * 2 + ["No"] * 598, [], "at least 4 rows.*'Yes'"),
        (None, ["threshold.precision=0.9", "threshold.recall=0.9"], "only one of"),
        (None, ["dataset.time_column=shop"], "must hold dates or numbers"),
        (None, ["dataset.ignore_columns=[amuont]"], "Did you mean 'amount'"),
        (None, ["learner.num_leaves=1"], "Check the method and learner settings"),
        (None, ["experiment=bbn"], "is for images"),
    ],
)
def test_a_mistake_is_named(fraud, overrides, message):
    with pytest.raises(UserError, match=message):
        train(payments().assign(fraud=fraud) if fraud else payments(), *overrides)


@pytest.mark.parametrize("experiment", ["spe", "smote", "adasyn", "enn"])
def test_four_rare_rows_are_enough(experiment):
    frame = payments(200)
    run = train(frame.assign(fraud=frame.amount.rank() > 196), f"experiment={experiment}", "learner=tree")
    assert run.metrics["test/rare_rows"] == 4 and run.metrics["test/roc_auc"] > 0.6


def test_a_member_of_an_unknown_class_loads_only_when_trusted():
    Path("conf/learner").mkdir(parents=True)
    Path("conf/learner/own.yaml").write_text(
        "_target_: imblearn.ensemble.BalancedRandomForestClassifier\nn_estimators: 2"
    )
    words = ("experiment=no_resampling", "learner=own", "dataset=checkerboard", "dataset.majority=2000")
    run = ltlearn.run(*words, config_dir="conf")
    with pytest.raises(UserError, match="BalancedRandomForestClassifier") as refusal:
        ltlearn.load(run.path)
    trust = json.loads(str(refusal.value).partition("trust=")[2].rstrip(".").replace("'", '"'))
    assert ltlearn.load(run.path, trust).predict({"x1": 0, "x2": 1}).shape == (1,)
