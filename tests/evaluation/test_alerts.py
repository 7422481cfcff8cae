import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn import metrics as reference

from ltlearn.evaluation.alerts import Outcomes, published_figures


def outcomes(seed, size=300, decimals=6, classes=2, groups=None):
    random = np.random.default_rng(seed)
    labels = np.append(np.arange(classes), random.choice(classes, size - classes, p=_shares(classes)))
    logits = random.normal(size=(size, classes)) + 1.5 * np.eye(classes)[labels]
    probabilities = (np.exp(logits) / np.exp(logits).sum(1, keepdims=True)).round(decimals)
    return Outcomes(probabilities, labels, probabilities.argmax(1), classes - 1, groups)


def _shares(classes):
    return (shares := 4.0 ** -np.arange(classes)) / shares.sum()


@given(st.integers(0, 999), st.sampled_from([1, 6]))
def test_two_classes_agree_with_scikit_learn(seed, decimals):
    given = outcomes(seed, decimals=decimals)
    truth, scores, predicted = given.labels, given.probabilities[:, 1], given.predicted
    expected = {
        "aucprc": reference.average_precision_score(truth, scores),
        "roc_auc": reference.roc_auc_score(truth, scores),
        "brier": reference.brier_score_loss(truth, scores),
        "f1": reference.f1_score(truth, predicted),
        "precision": reference.precision_score(truth, predicted),
        "mcc": reference.matthews_corrcoef(truth, predicted),
        "gmean": reference.recall_score(truth, predicted, average=None).prod() ** 0.5,
        "balanced_accuracy": reference.balanced_accuracy_score(truth, predicted),
    }
    found = given.metrics("test")
    assert {name: found[f"test/{name}"] for name in expected} == pytest.approx(expected)


def test_three_classes_are_averaged():
    given = outcomes(0, classes=3)
    found, one_hot = given.metrics("test"), np.eye(3)[given.labels]
    assert found["test/aucprc"] == pytest.approx(reference.average_precision_score(one_hot, given.probabilities))
    assert found["test/f1"] == pytest.approx(reference.f1_score(given.labels, given.predicted, average="macro"))
    assert found["test/mcc"] == pytest.approx(reference.matthews_corrcoef(given.labels, given.predicted))


def test_tied_rows_share_the_last_alerts():
    scores, labels = np.array([0.9, 0.5, 0.5, 0.5, 0.5, 0.1]), np.array([1, 1, 0, 0, 0, 1])
    tied = Outcomes(np.column_stack([1 - scores, scores]), labels, labels, 1)
    assert tied.metrics("test", top_k=3)["test/precision_at_k"] == pytest.approx((1 + 2 / 4) / 3)


def test_the_interval_is_that_of_a_plain_bootstrap():
    given, random = outcomes(0, size=1000), np.random.default_rng(1)
    draws = random.integers(1000, size=(400, 1000))
    plain = [reference.average_precision_score(given.labels[rows], given.probabilities[rows, 1]) for rows in draws]
    found = given.metrics("test", resamples=1000)
    ends = [found["test/aucprc_low"], found["test/aucprc_high"]]
    assert ends == pytest.approx(np.percentile(plain, [2.5, 97.5]), abs=0.012)


def test_copies_within_a_group_do_not_narrow_the_interval():
    def width(given):
        found = given.metrics("test", resamples=400)
        return found["test/roc_auc_high"] - found["test/roc_auc_low"]

    copies = np.repeat(np.arange(300), 9)
    assert width(outcomes(0, groups=np.arange(300)).take(copies)) == pytest.approx(width(outcomes(0)), rel=0.25)
    assert width(outcomes(0).take(copies)) < width(outcomes(0)) / 2


def test_the_papers_figures_take_the_best_threshold_each():
    given = outcomes(0, size=120, decimals=2)
    truth, scores = given.labels, given.probabilities[:, 1]
    alerts = [scores >= cut for cut in np.unique(scores)]
    expected = {
        "aucprc": reference.average_precision_score(truth, scores),
        "f1": max(reference.f1_score(truth, each) for each in alerts),
        "gm": max(truth[each].mean() * each[truth == 1].mean() for each in alerts) ** 0.5,
        "mcc": max(reference.matthews_corrcoef(truth, each) for each in alerts),
    }
    assert published_figures(scores, truth == 1) == pytest.approx(expected)
