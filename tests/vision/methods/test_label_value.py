"""Rotation, MoCo, pseudo-labels and the new heads, against their formulas written out plainly."""

import copy

import numpy as np
import pytest
import pytorch_lightning as pl
import torch
from hypothesis import given
from hypothesis import strategies as st
from sklearn.neighbors import NearestCentroid
from sklearn.preprocessing import normalize
from torch.nn import functional

from ltlearn import vision
from ltlearn.vision import rebalancing
from ltlearn.vision.methods.rotation import rotate


def trainer(epochs):
    quiet = {
        "logger": False,
        "enable_checkpointing": False,
        "enable_progress_bar": False,
        "enable_model_summary": False,
    }
    return pl.Trainer(max_epochs=epochs, accelerator="cpu", **quiet)


def backbone(width=4):
    torch.manual_seed(0)
    return vision.CifarResNet(depth=8, width=width, in_channels=1)


@given(st.integers(1, 40))
def test_each_image_gets_one_rotation(count):
    images = torch.randn(count, 2, 5, 5)
    rotated, turns = rotate(images)
    for image, turned, turn in zip(images.numpy(), rotated.numpy(), turns.tolist(), strict=True):
        assert np.array_equal(turned, np.rot90(image, turn, (1, 2)))
    assert turns.bincount().max() <= count // 4 + 1


def test_rotation_is_learnt_in_a_users_trainer():
    data, module = vision.DigitsLT(batch_size=32), vision.SSPRotationModule(backbone(8), vision.Recipe(lr=0.05))
    (fitted := trainer(8)).fit(module, data)
    assert fitted.test(module, data, verbose=False)[0]["test/rotation_accuracy"] > 0.5


def test_a_moco_step():
    module = vision.MoCoModule(backbone(), 20, dimensions=6, momentum=0.9, norm_groups=2).double()
    module.trainer = type("Trainer", (), {"num_training_batches": 10})()
    for parameter in module.network.parameters():
        parameter.data += 0.1 * torch.randn_like(parameter)
    query_net, key_net, queue = copy.deepcopy((module.network, module.key_encoder, module.queue))
    first, second = torch.randn(2, 8, 1, 8, 8).double()
    torch.manual_seed(1)
    loss = module.training_step([(first, None), (second, None)], 0)

    for key, query in zip(key_net.parameters(), query_net.parameters(), strict=True):
        key.data = 0.9 * key + 0.1 * query.data
    torch.manual_seed(1)
    keys, queries = torch.zeros(8, 6).double(), query_net(first)
    for group in torch.randperm(8).chunk(2):
        keys[group] = key_net(second[group])
    losses = []
    for q, k in zip(functional.normalize(queries), functional.normalize(keys), strict=True):
        positive = (q @ k / 0.2).exp()
        losses.append(-(positive / (positive + (queue @ q / 0.2).exp().sum())).log())
    assert loss.item() == pytest.approx(sum(losses).item() / 8) and len(queue) == 12
    torch.testing.assert_close(module.queue, torch.cat([functional.normalize(keys), queue[:4]]))
    loss.backward()
    assert all((value.grad is None) == name.startswith("key_encoder") for name, value in module.named_parameters())


@pytest.mark.parametrize("omega", [0, 0.25, 1])
def test_omega_weighs_the_pseudo_labelled_images(omega):
    module = vision.SemiSupModule(torch.nn.Identity(), class_weights=[1, 3], omega=omega)
    module.trainer = trainer(1)
    logits, labels = torch.tensor([[1.0, 1], [1, 3], [4, 1]]).log(), torch.tensor([0, 1, 1])
    loss = module.training_step((logits, labels, torch.tensor([False, False, True])), 0)
    assert loss.item() == pytest.approx(-(np.log(0.5) + 3 * np.log(0.75) + 3 * omega * np.log(0.2)) / (4 + 3 * omega))


def test_batches_mark_exactly_the_pseudo_labelled_images():
    data = vision.DigitsLT(augment=None)
    white = data.left_out().take(np.arange(50))
    module, seen = vision.SemiSupModule(vision.Classifier(backbone(), 10), omega=0.5), []
    module.on_train_batch_end = lambda outputs, batch, index: seen.append(batch)
    trainer(1).fit(module, data.variant(white._replace(pixels=np.full_like(white.pixels, 255))))
    images, _, is_pseudo = map(torch.cat, zip(*seen, strict=True))
    assert is_pseudo.sum() == 50 and is_pseudo.equal(images.flatten(1).std(1) < 1e-6)


@pytest.mark.parametrize("make_head", [vision.LinearHead, vision.CosineHead])
def test_heads_fold_scale_and_adjust(make_head):
    torch.manual_seed(0)
    head, features = make_head(5, 3), torch.randn(7, 5)
    torch.testing.assert_close(head.folded()(features), head(features))
    scaled = rebalancing.ClassScale(head.folded())
    scaled.scale.data = torch.tensor([0.5, 1, 3])
    torch.testing.assert_close(scaled.folded()(features), torch.tensor([0.5, 1, 3]) * head(features))
    adjusted = rebalancing.logit_adjusted(head.folded(), [70, 20, 10], 1.5)
    torch.testing.assert_close(adjusted(features), head(features) - 1.5 * torch.tensor([0.7, 0.2, 0.1]).log())


def test_tau_normalisation():
    head = vision.FoldedHead.of(torch.tensor([[0.0, 4], [9, 0]]), torch.tensor([5.0, 5]), unit_length=False)
    assert rebalancing.tau_normalized(head, 0.5)(torch.tensor([[1.0, 10]])).tolist() == [[20, 3]]


@given(st.integers(0, 99))
def test_the_nearest_class_mean_is_scikit_learns(seed):
    random = np.random.default_rng(seed)
    features, new, labels = random.normal(3, 1, (30, 6)), random.normal(3, 1, (50, 6)), np.arange(30) % 7 % 4
    reference = NearestCentroid().fit(normalize(features - features.mean(0)), labels)
    head = rebalancing.nearest_class_mean(torch.tensor(features), torch.tensor(labels), 4)
    assert head(torch.tensor(new)).argmax(1).tolist() == reference.predict(normalize(new - features.mean(0))).tolist()
