import numpy as np
import pytest
import scipy.stats
import torch
from helpers import CIFAR10_COUNTS
from hypothesis import given
from hypothesis import strategies as st
from torch.utils.data import DataLoader

from ltlearn.vision import ClassBalancedSampler, ReversedSampler, ShuffleSampler

LABELS = np.random.default_rng(0).permutation(np.repeat(np.arange(10), CIFAR10_COUNTS))
SAMPLERS = [ShuffleSampler, ClassBalancedSampler, ReversedSampler]


def draws(sampler, epochs=10):
    return np.concatenate([sampler.set_epoch(epoch) or list(sampler) for epoch in range(epochs)])


@pytest.mark.parametrize(
    ("sampler", "shares"), [(ClassBalancedSampler, np.ones(10)), (ReversedSampler, 1 / np.array(CIFAR10_COUNTS))]
)
def test_frequencies_of_classes_and_within_a_class(sampler, shares):
    drawn = draws(sampler(LABELS))
    assert scipy.stats.chisquare(np.bincount(LABELS[drawn]), len(drawn) * shares / shares.sum()).pvalue > 1e-3
    assert scipy.stats.chisquare(np.bincount(drawn, minlength=len(LABELS))[LABELS == 9]).pvalue > 1e-3


def test_reversed_shares_are_the_published_ones():
    shares = np.bincount(LABELS[draws(ReversedSampler(LABELS))]) / (10 * len(LABELS))
    assert shares[0] == pytest.approx(0.0040, abs=6e-4) and shares[9] == pytest.approx(0.4024, abs=5e-3)


@given(st.lists(st.integers(0, 9), min_size=1, max_size=50), st.integers(0, 2**32))
def test_shuffling_visits_every_image_once(labels, seed):
    assert sorted(ShuffleSampler(labels, seed)) == list(range(len(labels)))


@pytest.mark.parametrize("sampler", SAMPLERS)
def test_order_depends_on_the_seed_and_the_epoch_alone(sampler):
    first, second = draws(sampler(LABELS, seed=0), epochs=2).reshape(2, -1)
    torch.manual_seed(5)
    fresh = sampler(LABELS, seed=0)
    fresh.set_epoch(1)
    assert torch.cat(list(DataLoader(range(len(LABELS)), 1000, sampler=fresh))).tolist() == second.tolist()
    assert first.tolist() != second.tolist() != list(sampler(LABELS, seed=1))
