import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from sklearn import metrics as reference
from torchmetrics.functional.classification import multiclass_calibration_error

from ltlearn.evaluation.classification import shot_group
from ltlearn.vision.data.profiles import long_tail_counts
from ltlearn.vision.scoring import TallyMetric


def tally(logits, labels, batch_size=7):
    metric = TallyMetric(logits.shape[1])
    for batch in zip(logits.split(batch_size), labels.split(batch_size), strict=True):
        metric.update(*batch)
    return metric.tally()


@given(st.integers(1, 80), st.integers(2, 8), st.integers(0, 999))
def test_figures_match_scikit_learn_and_torchmetrics(size, classes, seed):
    torch.manual_seed(seed)
    logits, labels = 2 * torch.randn(size, classes), torch.randint(classes, (size,))
    figures, predictions = tally(logits, labels).metrics("test"), logits.argmax(1)
    present = {"labels": labels.unique(), "average": "macro", "zero_division": 0}
    expected = {
        "test/size": size,
        "test/accuracy": reference.accuracy_score(labels, predictions),
        "test/balanced_accuracy": reference.recall_score(labels, predictions, **present),
        "test/macro_f1": reference.f1_score(labels, predictions, **present),
        "test/ece": multiclass_calibration_error(logits.softmax(1), labels, classes, n_bins=15).item(),
    }
    assert figures == pytest.approx(expected, abs=1e-6)
    assert figures == tally(logits, labels, batch_size=100).metrics("test")


def test_a_class_that_the_split_lacks_counts_nowhere():
    counts = tally(torch.eye(3)[[0, 0, 1, 2]], torch.tensor([0, 0, 1, 1]))
    figures = counts.metrics("test", [101, 100, 19])
    assert [figures[f"test/{name}"] for name in ("balanced_accuracy", "many", "medium", "few")] == [0.75, 1, 0.5, None]
    rows = counts.per_class("abc", [101, 100, 19])
    assert [(row["accuracy"], row["precision"]) for row in rows] == [(1, 1), (0.5, 1), (None, 0)]


@pytest.mark.parametrize(("ratio", "sizes"), [(100, [35, 35, 30]), (50, [41, 41, 18]), (10, [69, 31, 0])])
def test_published_group_sizes(ratio, sizes):
    groups = np.array([shot_group(count) for count in long_tail_counts(100, 500, ratio)])
    assert [(groups == name).sum() for name in ("many", "medium", "few")] == sizes
