"""Muon against the singular value decomposition and the algorithm written out."""

import copy

import pytest
import torch
from helpers import QUICK, run_until, same_weights
from hypothesis import given
from hypothesis import strategies as st
from torch import nn

import ltlearn
from ltlearn.vision import CifarResNet, Classifier, MuonRecipe
from ltlearn.vision.muon import orthogonalized


def by_svd(matrix, steps):
    left, values, right = torch.linalg.svd(matrix, full_matrices=False)
    values = values / values.norm()
    for _ in range(steps):
        values = 3.4445 * values - 4.775 * values**3 + 2.0315 * values**5
    return left * values @ right


@given(st.integers(1, 12), st.integers(1, 12), st.integers(1, 5), st.integers(0, 99))
def test_the_iteration_changes_only_the_singular_values(rows, columns, steps, seed):
    matrix = 100 * torch.randn(rows, columns, dtype=torch.float64, generator=torch.Generator().manual_seed(seed))
    assert torch.allclose(orthogonalized(torch.stack([matrix, 9 - matrix]), steps)[0], by_svd(matrix, steps), atol=1e-5)


def test_a_zero_gradient_moves_nothing():
    assert not orthogonalized(torch.zeros(1, 3, 5), 3).any()


@pytest.mark.parametrize("layout", [torch.contiguous_format, torch.channels_last])
def test_hidden_layers_follow_muon_and_the_others_sgd(layout):
    torch.manual_seed(0)
    network = Classifier(CifarResNet(8), 10).to(memory_format=layout)
    start = copy.deepcopy(network.state_dict())
    optimizer = MuonRecipe(lr=0.2, weight_decay=0.01, muon_lr=0.04, muon_weight_decay=2).optimizer(network)
    gradients = {name: [torch.randn_like(value) for _ in range(2)] for name, value in network.named_parameters()}
    for step, share in enumerate((1, 0.5)):
        for group in optimizer.param_groups:
            group["lr"] = 0.2 * share
        for name, value in network.named_parameters():
            value.grad = gradients[name][step].clone()
        optimizer.step()

    for name, value in network.named_parameters():
        weight, velocity = start[name], 0
        for gradient, share in zip(gradients[name], (1, 0.5), strict=True):
            if name.startswith("backbone.blocks") and value.ndim == 4:
                velocity = 0.85 * velocity + gradient
                direction = by_svd((gradient + 0.85 * velocity).flatten(1), 3).view(weight.shape)
                weight = weight - 0.04 * share * (direction + 2 * weight)
            else:
                velocity = 0.9 * velocity + gradient + 0.01 * weight
                weight = weight - 0.2 * share * velocity
        assert (value - weight).norm() < 0.03 * (weight - start[name]).norm(), name


def test_a_gradient_scaler_changes_nothing():
    def trained(scale):
        torch.manual_seed(0)
        layer, scaler = nn.Linear(8, 8), torch.amp.GradScaler("cpu", scale)
        optimizer = MuonRecipe().optimizer(layer)
        scaler.scale(layer(torch.randn(4, 8)).square().mean()).backward()
        scaler.step(optimizer)
        return torch.cat([layer.weight.flatten(), layer.bias])

    assert torch.allclose(trained(1.0), trained(1024.0))


@pytest.mark.parametrize("experiment", ["bbn", "oltr"])
def test_another_method_learns_with_it_and_resumes_exactly(experiment):
    overrides = (f"experiment={experiment}", "recipe=muon", *QUICK)
    whole = ltlearn.run(*overrides)
    run_until(2, *overrides)
    assert same_weights(whole.path, ltlearn.run(*overrides, "output_dir=stopped").path)
    assert whole.metrics["test/accuracy"] > 0.5
