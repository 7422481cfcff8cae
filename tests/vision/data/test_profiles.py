import numpy as np
import pytest
from helpers import CIFAR10_COUNTS
from hypothesis import given
from hypothesis import strategies as st

from ltlearn import UserError
from ltlearn.vision import DigitsLT
from ltlearn.vision.data.profiles import long_tail_counts, shuffled_by_class


@pytest.mark.parametrize(
    ("classes", "largest", "profile", "totals"),
    [
        (10, 5000, "exp", [12_406, 13_996, 20_431]),
        (100, 500, "exp", [10_847, 12_608, 19_573]),
        (10, 1000, "exp", [2_478, 2_795, 4_084]),
        (10, 5000, "step", [25_250, 25_500, 27_500]),
        (100, 500, "step", [25_250, 25_500, 27_500]),
    ],
)
def test_published_totals(classes, largest, profile, totals):
    assert [sum(long_tail_counts(classes, largest, ratio, profile)) for ratio in (100, 50, 10)] == totals


def test_published_counts():
    assert long_tail_counts(10, 5000, 100) == CIFAR10_COUNTS


def test_the_odd_class_of_a_step_is_a_minority():
    assert long_tail_counts(5, 100, 10, "step") == [100, 100, 10, 10, 10]


@given(st.integers(2, 300), st.integers(1, 5000), st.floats(0, 1), st.sampled_from(["exp", "step"]))
def test_counts_fall_from_the_largest_by_the_ratio(classes, largest, share, profile):
    ratio = 1 + share * (largest - 1)
    counts = long_tail_counts(classes, largest, ratio, profile)
    assert counts == sorted(counts, reverse=True) and counts[0] == largest and len(counts) == classes
    assert counts[-1] >= 1 and largest / ratio - 1.001 < counts[-1] <= largest / ratio + 1e-9


@pytest.mark.parametrize(("ratio", "message"), [(0.01, "100, not 0.01"), (501, "empty"), (float("nan"), "number")])
def test_impossible_ratios(ratio, message):
    with pytest.raises(UserError, match=message):
        long_tail_counts(100, 500, ratio)


def test_published_positions():
    ten = shuffled_by_class(np.tile(np.arange(10), 5000), range(10), split_seed=0)
    assert (ten[0][:5] // 10).tolist() == [398, 3833, 4836, 4572, 636]
    assert (ten[1][:3] // 10).tolist() == [597, 332, 521]
    hundred = shuffled_by_class(np.tile(np.arange(100), 500), range(100), split_seed=0)
    assert (hundred[0][:3] // 100).tolist() == [90, 254, 283]


def test_validation_images_are_balanced_and_apart_from_training():
    data = DigitsLT(val_per_class=20)
    assert not set(data.indices["val"]) & set(data.indices["train"])
    assert np.bincount(data.source.train.labels[data.indices["val"]]).tolist() == [20] * 10
    assert np.array_equal(data.indices["train"], DigitsLT(max_per_class=100).indices["train"])
    with pytest.raises(UserError, match="needs 130"):
        DigitsLT(max_per_class=110, val_per_class=20).digest()


def test_only_the_split_seed_picks_the_images():
    assert DigitsLT(seed=1).digest() == DigitsLT(seed=2).digest() != DigitsLT(split_seed=1).digest()
