"""Each loss against its formula in plain Python floats."""

import math

import pytest
import torch
from helpers import CIFAR10_COUNTS as COUNTS
from hypothesis import given
from hypothesis import strategies as st

from ltlearn import UserError, vision


def softmax_at(logits, label):
    return math.exp(logits[label]) / sum(map(math.exp, logits))


def focal(gamma):
    return lambda z, y: -((1 - softmax_at(z, y)) ** gamma) * math.log(softmax_at(z, y))


def sigmoid_focal(gamma):
    def formula(z, y):
        correct = [1 / (1 + math.exp(-value if j == y else value)) for j, value in enumerate(z)]
        return -sum((1 - q) ** gamma * math.log(q) for q in correct)

    return formula


def ldam(z, y):
    cosines = [value / 30 - (j == y) * 0.5 * (50 / COUNTS[y]) ** 0.25 for j, value in enumerate(z)]
    return -math.log(softmax_at([30 * cosine for cosine in cosines], y))


def balanced_softmax(z, y):
    return -math.log(COUNTS[y] * math.exp(z[y]) / sum(n * math.exp(value) for n, value in zip(COUNTS, z, strict=True)))


def smoothed(z, y):
    return 0.7 * balanced_softmax(z, y) + 0.3 * sum(n * balanced_softmax(z, j) for j, n in enumerate(COUNTS)) / sum(
        COUNTS
    )


CASES = [
    (vision.CrossEntropyLoss(), focal(0)),
    *((vision.FocalLoss(gamma), focal(gamma)) for gamma in (0, 0.5, 1, 2)),
    *((vision.SigmoidFocalLoss(gamma), sigmoid_focal(gamma)) for gamma in (0, 0.5, 1, 2)),
    (vision.LDAMLoss(COUNTS), ldam),
    (vision.BalancedSoftmaxLoss(COUNTS), balanced_softmax),
    (vision.SmoothedBalancedSoftmaxLoss(COUNTS, smoothing=0.3), smoothed),
]
LOSSES = [loss for loss, _ in CASES]
examples = st.tuples(st.lists(st.floats(-8, 8), min_size=10, max_size=10), st.integers(0, 9))


@pytest.mark.parametrize(("loss", "formula"), CASES)
@given(batch=st.lists(examples, min_size=1, max_size=3))
def test_value(loss, formula, batch):
    logits, labels = torch.tensor([z for z, _ in batch], dtype=torch.float64), torch.tensor([y for _, y in batch])
    expected = [formula(z, y) for z, y in batch]
    assert loss(logits, labels, reduce=False).tolist() == pytest.approx(expected, rel=1e-5, abs=1e-9)
    assert loss(logits, labels).item() == pytest.approx(sum(expected) / len(expected), rel=1e-5, abs=1e-9)


@pytest.mark.parametrize("loss", LOSSES)
def test_gradient_matches_finite_differences(loss):
    torch.manual_seed(0)
    logits = (3 * torch.randn(4, 10, dtype=torch.float64)).requires_grad_()
    assert torch.autograd.gradcheck(lambda z: loss(z, torch.tensor([0, 3, 9, 9])), logits)


@pytest.mark.parametrize("loss", LOSSES)
@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16, torch.float16])
@pytest.mark.parametrize("size", [20, 100, 6e4])
def test_gradients_stay_finite_at_extreme_logits(loss, dtype, size):
    sure = size * (2 * torch.eye(10) - 1)
    logits = torch.cat([sure, -sure, sure.roll(1, 0), torch.full((10, 10), size)]).to(dtype).requires_grad_()
    with torch.autocast("cpu"):
        value = loss(logits, torch.arange(10).repeat(4))
    value.backward()
    assert value.dtype == torch.float32 and value.isfinite() and logits.grad.isfinite().all() and logits.grad.any()


def test_published_margins_and_weights():
    assert vision.LDAMLoss(COUNTS).margins[[0, 9]].tolist() == pytest.approx([0.1581, 0.5], abs=5e-5)
    weights = vision.effective_number_weights(COUNTS)
    assert weights[[0, 9]].tolist() == pytest.approx([0.0506, 3.9927], abs=5e-5)
    assert weights.sum().item() == pytest.approx(10)


def test_inverse_frequency():
    assert vision.inverse_frequency_weights([6, 3, 2]).tolist() == pytest.approx([0.5, 1, 1.5])


def test_an_empty_class_is_refused():
    with pytest.raises(UserError, match="at least one example"):
        vision.LDAMLoss([5, 0])
