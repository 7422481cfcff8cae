"""The shipped recipes against the published rate of every epoch."""

import pytest

from ltlearn.config import compose
from ltlearn.vision import CifarResNet, Classifier, Recipe
from ltlearn.vision.methods.bbn import CIFAR_RECIPE
from ltlearn.vision.stages.assembly import build_recipe


def recipe_of(*overrides):
    return build_recipe(compose(["dataset=cifar10_lt", *overrides]).config)


@pytest.mark.parametrize(
    ("experiment", "in_python", "published"),
    [
        ("ldam_drw", Recipe(), [0.02, 0.04, 0.06, 0.08] + [0.1] * 156 + [1e-3] * 20 + [1e-5] * 20),
        ("bbn", CIFAR_RECIPE, [0.1 * (1 / 3 + 2 / 15 * e) for e in range(5)] + [0.1] * 115 + [1e-3] * 40 + [1e-5] * 40),
    ],
)
@pytest.mark.parametrize("within_epoch", [0, 0.99])
def test_published_rates(experiment, in_python, published, within_epoch):
    for recipe in (recipe_of(f"experiment={experiment}"), in_python):
        assert [recipe.rate(epoch + within_epoch, 200) for epoch in range(200)] == pytest.approx(published)
        assert (recipe.nesterov, recipe.weight_decay, recipe.momentum) == (experiment == "bbn", 2e-4, 0.9)


def test_the_schedule_scales_with_the_run():
    rates = [Recipe().rate(elapsed, 10) for elapsed in (0, 0.1, 0.2, 7.99, 8, 9)]
    assert rates == pytest.approx([0.02, 0.06, 0.1, 0.1, 1e-3, 1e-5])


def test_cui_warms_up_from_zero_and_spares_the_bias():
    recipe, network = recipe_of("experiment=cb_focal"), Classifier(CifarResNet(8), 10)
    assert [recipe.rate(elapsed, 200) for elapsed in (0, 0.5, 5)] == pytest.approx([0, 0.01, 0.1])
    decayed, spared = recipe.optimizer(network).param_groups
    assert spared["params"] == [network.head.bias] and (decayed["weight_decay"], spared["weight_decay"]) == (2e-4, 0)


def test_linear():
    recipe = Recipe(schedule="linear", warmup=0.2, warmup_start=0, warmup_stairs=None)
    assert [recipe.rate(elapsed, 10) for elapsed in (0, 1, 2, 4, 10)] == pytest.approx([0, 0.05, 0.1, 0.075, 0])


def test_cosine():
    recipe = recipe_of("experiment=balanced_softmax", "recipe=balanced_softmax")
    rates = [recipe.rate(step, 13_000) for step in (0, 400, 800, 6900, 13_000)]
    assert rates == pytest.approx([0.05, 0.075, 0.1, 0.05, 0], abs=1e-4)
