import math

import numpy as np
import pytest
import scipy.stats
from hypothesis import given
from hypothesis import strategies as st

from ltlearn import UserError
from ltlearn.theory import PseudoLabeledMixture, VarianceMixture

DELTAS = np.linspace(0.01, 2, 60)


def pooled_mean(positive_mean, negative_mean, positives, negatives):
    """The estimator that forgets the imbalance."""
    return (positives * positive_mean + negatives * negative_mean) / (positives + negatives)


def test_the_bounds_at_values_worked_out_by_hand():
    first = 2 * math.exp(-2 * 0.25 / 9 * 90) + 2 * math.exp(-8 * 100 * 0.25 / 36) + 2 * math.exp(-50)
    assert PseudoLabeledMixture(100, 900).miss_bound(0.5) == pytest.approx(first)
    mixture = VarianceMixture(dimensions=32, beta=4, positives=10, negatives=90)
    assert mixture.linear_error(2) == pytest.approx(0.1 * 0.022750 + 0.9 * 0.841345, rel=1e-5)
    expected = 0.1 * math.exp(-1) + 0.9 * math.exp(-1 / 16), 1 - 2 * math.exp(-6.4) - 2 * math.exp(-57.6)
    assert mixture.self_supervised_bound(0.4) == pytest.approx(expected)
    assert mixture.self_supervised_bound(0.1)[0] == pytest.approx(0.1 * math.exp(-5) + 0.9 * math.exp(-6.25 / 16))


def test_the_simulations_match_drawing_every_point():
    random, mixture = np.random.default_rng(1), PseudoLabeledMixture(8, 30, sigma=0.5)
    positive = random.normal(np.where(random.random((4000, 8)) < mixture.p, 1, -1), 0.5)
    negative = random.normal(np.where(random.random((4000, 30)) < mixture.q, -1, 1), 0.5)
    assert scipy.stats.ks_2samp((positive.mean(1) + negative.mean(1)) / 2, mixture.simulate(4000)).pvalue > 0.01

    small, large = ((random.normal(size=(4000, count, 6)) ** 2).sum(2).mean(1) for count in (3, 9))
    thresholds = (small + 4 * large) / 2
    errors = 0.25 * scipy.stats.chi2.sf(thresholds, 6) + 0.75 * scipy.stats.chi2.cdf(thresholds / 4, 6)
    ours = VarianceMixture(6, 4, 3, 9).simulate_self_supervised(4000)
    assert (ours.mean(), ours.std()) == pytest.approx((errors.mean(), errors.std()), rel=0.05)


@given(st.integers(1, 3000), st.integers(1, 3000), st.floats(0, 1), st.floats(0, 1), st.floats(0.1, 3))
def test_theorem_1_holds(positives, negatives, p, q, sigma):
    mixture = PseudoLabeledMixture(positives, negatives, p, q, sigma=sigma)
    assert (mixture.miss_rate(mixture.simulate(2000), DELTAS) <= mixture.miss_bound(DELTAS)).all()


def test_theorem_1_fails_for_the_pooled_mean():
    mixture = PseudoLabeledMixture(1000, 9000)
    assert mixture.miss_rate(mixture.simulate(estimator=pooled_mean), 0.3) > 0.99 > 0.01 > mixture.miss_bound(0.3)


@given(st.integers(1, 30), st.floats(3.01, 50), st.integers(1, 100))
def test_theorem_2_holds(dimensions, beta, positives):
    mixture, biases = VarianceMixture(dimensions, beta, positives, 100), np.geomspace(0.01, 20, 8)
    measured = mixture.simulate_linear(biases, points=4000)
    assert measured == pytest.approx(mixture.linear_error(biases), abs=0.04) and measured.min() >= 0.25


def test_theorem_2_fails_outside_its_classifiers():
    mixture = VarianceMixture()
    assert mixture.simulate_linear(-5.0) < 0.25 and mixture.simulate_self_supervised().max() < 0.01


@given(st.integers(1, 600), st.floats(3.01, 20), st.integers(1, 100), st.floats(0.02, 0.98))
def test_theorem_3_holds(dimensions, beta, positives, share):
    mixture = VarianceMixture(dimensions, beta, positives, 100)
    error, probability = mixture.self_supervised_bound(share * (beta - 1) / (beta + 1))
    assert (mixture.simulate_self_supervised(200, 5000) <= error).mean() >= probability


def test_theorem_3_fails_for_the_pooled_mean():
    mixture = VarianceMixture(dimensions=400, positives=20, negatives=1980)
    error, probability = mixture.self_supervised_bound(0.1)
    assert probability > 0.999 and mixture.simulate_self_supervised(estimator=pooled_mean).min() > 10 * error


@pytest.mark.parametrize(
    "outside",
    [
        lambda: PseudoLabeledMixture(mu_1=-2),
        lambda: VarianceMixture(beta=3),
        lambda: VarianceMixture(positives=200),
        lambda: VarianceMixture().self_supervised_bound(0.6),
    ],
)
def test_what_a_theorem_does_not_cover_is_refused(outside):
    with pytest.raises(UserError):
        outside()
