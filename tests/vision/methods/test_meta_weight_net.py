"""The bi-level step against finite differences and against second-order autograd."""

import copy
import csv

import pytest
import torch
from fitting import backbone, descend, fit
from helpers import QUICK
from PIL import Image
from safetensors.torch import load_file
from torch import nn
from torch.func import functional_call
from torch.nn import functional
from torch.nn.utils import parameters_to_vector, vector_to_parameters

import ltlearn
from ltlearn import vision


def batches(size, dtype, count=12):
    torch.manual_seed(1)
    draw = [torch.randn(count, 1, size, size, dtype=dtype).to(memory_format=torch.channels_last) for _ in range(2)]
    return [vision.Batch(images, torch.randint(3, (count,))) for images in draw]


def losses_of(network, batch):
    return functional.cross_entropy(network(batch.images), batch.labels, reduction="none")


def meta_gradient(module, batch, meta_batch, rate):
    torch.manual_seed(5)
    objective = module.meta_objective(batch, losses_of(module.network, batch), meta_batch, rate, seed=5)
    return parameters_to_vector(torch.autograd.grad(objective, list(module.weight_net.parameters())))


def weights_of(layers, losses):
    weights = layers(losses.detach()[:, None]).sigmoid()[:, 0]
    return weights / weights.sum()


class Attending(nn.Module):
    """Layer norm, fused attention and dropout, as in a transformer."""

    def __init__(self):
        super().__init__()
        self.embed = nn.Sequential(nn.Linear(8, 8), nn.LayerNorm(8))
        self.head = nn.Linear(8, 3)
        self.dropout = nn.Dropout(0.3)

    def forward(self, images):
        tokens = self.embed(images)
        features = functional.scaled_dot_product_attention(tokens, tokens, tokens).mean((1, 2))
        return self.head(self.dropout(features) if len(images) == 12 else features)  # not for the meta batch


@pytest.mark.parametrize("build", [lambda: vision.Classifier(backbone(), 3), Attending])
def test_the_meta_gradient_matches_finite_differences(build):
    torch.manual_seed(0)
    module = vision.MetaWeightNetModule(build(), hidden=3).double()
    batch, meta_batch = batches(8, torch.float64)[0], batches(8, torch.float64, 9)[1]

    def meta_loss(vector):
        network, layers = copy.deepcopy(module.network), copy.deepcopy(module.weight_net.layers)
        vector_to_parameters(vector, layers.parameters())
        torch.manual_seed(5)
        losses = losses_of(network, batch)
        descend(torch.optim.SGD(network.parameters()), 0.3, (weights_of(layers, losses) * losses).sum())
        return losses_of(network, meta_batch).mean().detach()

    at = parameters_to_vector(module.weight_net.parameters()).detach()
    expected = torch.stack(
        [(meta_loss(at + step) - meta_loss(at - step)) / 2e-6 for step in 1e-6 * torch.eye(10).double()]
    )
    assert expected.abs().max() > 1e-4
    torch.testing.assert_close(meta_gradient(module, batch, meta_batch, 0.3), expected, atol=1e-8, rtol=1e-4)


def test_it_is_the_published_algorithm():
    recipe = vision.Recipe(warmup=0, milestones=())
    module = vision.MetaWeightNetModule(vision.Classifier(backbone(), 10), recipe=recipe, meta_lr=0.01).double()
    network, layers = copy.deepcopy(module.network), copy.deepcopy(module.weight_net.layers)
    _, steps = fit(module, 2, vision.DigitsLT(batch_size=256), precision="64-true")

    optimizer = torch.optim.SGD(network.parameters(), momentum=0.9, weight_decay=2e-4)
    meta_optimizer = torch.optim.SGD(layers.parameters(), momentum=0.9, nesterov=True, weight_decay=5e-4)
    for _, ((x, y), (meta_x, meta_y)) in steps:
        virtual, batch = copy.deepcopy(network), vision.Batch(x.double(), y)
        losses, now = losses_of(virtual, batch), dict(virtual.named_parameters())
        step = torch.autograd.grad((weights_of(layers, losses) * losses).sum(), list(now.values()), create_graph=True)
        ahead = {name: value - 0.1 * change for (name, value), change in zip(now.items(), step, strict=True)}
        descend(
            meta_optimizer, 0.01, functional.cross_entropy(functional_call(virtual, ahead, meta_x.double()), meta_y)
        )
        losses = losses_of(network, batch)
        descend(optimizer, 0.1, (weights_of(layers, losses).detach() * losses).sum())
    torch.testing.assert_close(module.network.state_dict(), network.state_dict())
    torch.testing.assert_close(module.weight_net.layers.state_dict(), layers.state_dict())


def test_mixed_precision_and_the_cpu_kernels_give_the_same_direction():
    torch.manual_seed(0)
    module = vision.MetaWeightNetModule(vision.Classifier(vision.CifarResNet(8, in_channels=1), 3))
    exact = meta_gradient(copy.deepcopy(module).double(), *batches(32, torch.float64, 16), 0.1)
    with torch.autocast("cpu"):
        rounded = [vision.Batch(images.float(), labels) for images, labels in batches(32, torch.float64, 16)]
        fast = meta_gradient(module, *rounded, 0.1)
    assert (fast - exact).norm() < 0.15 * exact.norm()


def test_the_meta_set_is_balanced_fixed_and_part_of_the_training_set():
    labels = torch.tensor([0] * 2000 + [1] * 30 + [2] * 2)
    sampler = vision.MetaSetSampler(labels)
    first = sampler.indices()
    sampler.set_epoch(1)
    assert set(first.tolist()) == set(sampler) == {*range(10), *range(2000, 2010), 2030, 2031}
    assert (labels[first].bincount() / len(labels)).tolist() == pytest.approx([1 / 3] * 3, abs=0.04)


def test_the_run_shows_the_learned_weights():
    run = ltlearn.run("experiment=meta_weight_net", *QUICK, "trainer.max_epochs=1")
    rows = list(csv.DictReader((run.path / "learned_weights.csv").read_text().splitlines()))
    saved = load_file(max((run.path / "checkpoints/fit").iterdir()))
    a, b, c, d = (saved[f"/state_dict/weight_net.layers.{i}.{name}"] for i in (0, 2) for name in ("weight", "bias"))
    for row in rows[::25]:
        assert float(row["weight"]) == pytest.approx(
            (c @ (a[:, 0] * float(row["loss"]) + b).relu() + d).sigmoid().item(), rel=1e-4
        )
    assert Image.open(run.path / "learned_weights.png").size == (750, 480)
