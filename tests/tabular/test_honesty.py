"""Splits, calibration, thresholds, and what would make the figures too good."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import expit
from sklearn.metrics import f1_score
from tables import payments, train

import ltlearn
from ltlearn import UserError
from ltlearn.tabular import datasets
from ltlearn.tabular.calibration import Calibration
from ltlearn.tabular.splitting import plan_split
from ltlearn.tabular.table import Table
from ltlearn.tabular.thresholds import ThresholdRule


def table_of(common, rare, **fields):
    labels = np.random.default_rng(0).permutation(np.repeat([0, 1], [common, rare]))
    return Table([], np.zeros((len(labels), 0), "f4"), labels, ["a", "b"], **fields)


@given(st.integers(4, 600), st.integers(0, 99))
def test_no_row_is_tested_by_a_model_that_saw_it(rare, seed):
    table = table_of(2000, rare)
    plan = plan_split(table, split_seed=seed)
    assert all(trial.test not in trial.fit | trial.validate for trial in plan.tested)
    tested = np.concatenate([plan.rows(trial.test) for trial in plan.tested])
    assert len(set(tested)) == len(tested)
    assert table.labels[tested].sum() == pytest.approx(rare if rare < 100 else rare / 5, abs=1)


def test_by_time_the_test_is_last_and_a_moment_is_not_split():
    times = np.random.default_rng(1).integers(50, size=3000).astype(float)
    plan = plan_split(table_of(2600, 400, times=times))
    fit, validate, test = (times[plan.rows(part)] for part in range(3))
    assert fit.max() < validate.min() and validate.max() < test.min() and 500 < len(test) < 700


@pytest.mark.parametrize("rare", [30, 150, 500])
def test_a_group_stays_on_one_side(rare):
    groups = np.random.default_rng(1).integers(300, size=2500 + rare)
    plan = plan_split(table_of(2500, rare, groups=groups))
    assert pd.Series(plan.parts).groupby(groups).nunique().max() == 1


def test_a_class_that_occurs_only_early_is_refused():
    table = table_of(900, 100)
    with pytest.raises(UserError, match="'b' occurs in too few periods"):
        plan_split(replace(table, times=np.argsort(np.argsort(-table.labels)).astype(float)))


def test_calibration_undoes_under_sampling():
    random = np.random.default_rng(0)
    log_odds = random.normal(-5, 1.5, 300_000)
    labels, inflated = (random.random(len(log_odds)) < expit(log_odds)).astype(int), expit(0.5 * log_odds + 2)
    scores = np.column_stack([1 - inflated, inflated])
    assert Calibration.fit(scores, labels)(scores)[:, 1] == pytest.approx(expit(log_odds), rel=0.15, abs=1e-4)


@given(st.integers(0, 99))
def test_each_rule_picks_what_a_search_does(seed):
    random = np.random.default_rng(seed)
    scores = np.append(random.random(25).round(1), [1.0, 0.0])
    truth = np.append(random.random(25) < scores[:25] * 0.9, [True, False]) | (scores == 1)
    every = [scores >= cut for cut in np.unique(scores)]

    def chosen(**rule):
        return scores >= ThresholdRule(**rule).choose(scores, truth)

    assert f1_score(truth, chosen()) == pytest.approx(max(f1_score(truth, each) for each in every))
    assert chosen(recall=0.8).sum() == min(each.sum() for each in every if each[truth].mean() >= 0.8)
    assert truth[chosen(precision=0.8)].mean() >= 0.8
    assert truth[chosen(precision=0.8)].sum() == max(truth[each].sum() for each in every if truth[each].mean() >= 0.8)


def test_the_test_rows_decide_nothing():
    frame = payments(1500)
    first = train(frame, "learner=mlp", "learner.max_iter=10", "experiment=smote")
    test = plan_split(datasets.user_table("table.csv", "fraud")).rows(2)
    changed = frame.copy()
    changed.loc[test, "amount"], changed.loc[test, "shop"] = 1e7, "Moon"
    second = train(changed, "learner=mlp", "learner.max_iter=10", "experiment=smote")
    assert second.metrics["test/aucprc"] < first.metrics["test/aucprc"] - 0.1
    assert second.metrics["threshold"] == first.metrics["threshold"]
    assert np.array_equal(*(ltlearn.load(run.path).predict_proba(frame) for run in (first, second)))


def test_probabilities_are_at_the_true_class_ratio_and_a_cost_ratio_sets_the_threshold():
    run = ltlearn.run("experiment=random_under", "learner=lightgbm", "threshold.cost_ratio=9")
    table = datasets.checkerboard(split_seed=1)
    probabilities = ltlearn.load(run.path).predict_proba(pd.DataFrame(table.values, columns=["x1", "x2"]))
    assert probabilities[:, 1].mean() == pytest.approx(1 / 11, rel=0.05) and run.metrics["threshold"] == 0.1
    assert run.metrics["test/aucprc_low"] < run.metrics["test/aucprc"] < run.metrics["test/aucprc_high"]


def test_noise_scores_as_chance_with_few_rare_rows():
    frame = payments(400).assign(fraud=np.random.default_rng(5).permutation(400) < 40)
    metrics = train(frame, "experiment=no_resampling").metrics
    assert metrics["test/rare_rows"] == 40 and metrics["test/aucprc"] < 0.18 and metrics["train/size"] == 400


def test_copies_stay_but_the_unseen_rows_get_their_own_figures(capsys):
    frame = payments(600).assign(fraud=np.random.default_rng(5).permutation(600) < 150)
    copied = pd.concat([frame, *[frame[:300]] * 3]).assign(payment_id=np.arange(1500))
    metrics = train(copied, "experiment=no_resampling", "learner=random_forest").metrics
    assert metrics["test/size"] == 300 == metrics["test/seen_in_training"] + metrics["test_unseen/size"]
    assert metrics["test/aucprc"] > 0.8 and metrics["test_unseen/aucprc"] < 0.55
    assert "Unseen rows" in capsys.readouterr().out


@pytest.mark.parametrize("values", [(250.0, 0.0), ("refunded", "paid"), (1.5, None)])
def test_a_column_that_gives_the_target_away_is_named(values, capsys):
    frame = payments()
    train(frame.assign(outcome=np.where(frame.fraud == "Yes", *values)))
    assert "Column 'outcome' gives the target away" in capsys.readouterr().out
