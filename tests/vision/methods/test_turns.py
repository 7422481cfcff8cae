"""The turned network and its loss against the paper's form: one linear layer over all pairs of turn and class."""

import pytest
import torch
from torch.nn import functional

from ltlearn import UserError, vision
from ltlearn.vision.networks.turned import rotate

COUNTS, FEATURES = torch.tensor([50, 20, 9, 4, 2]), 16


def network_and_batch():
    torch.manual_seed(0)
    network = vision.TurnedClassifier(vision.CifarResNet(8, FEATURES // 4), len(COUNTS))
    return network, torch.randn(12, 3, 16, 16), torch.randint(len(COUNTS), (12,))


def pair_logits(network, images):
    """(images, turns, classes)"""
    weights = torch.stack(network.head.weight.split(FEATURES, dim=1))
    return torch.einsum("nf,tcf->ntc", network.backbone(images), weights) + network.head.bias


def test_it_predicts_the_mean_logits_of_eight_views():
    network, images, _ = network_and_batch()
    network.eval()
    views = [(view.rot90(turn, (2, 3)), turn) for view in (images, images.flip(3)) for turn in range(4)]
    expected = torch.stack([pair_logits(network, view)[:, turn] for view, turn in views]).mean(0)
    torch.testing.assert_close(network(images), expected)


def test_the_loss_is_balanced_softmax_over_all_pairs():
    network, images, labels = network_and_batch()
    module = vision.TurnsModule(network, COUNTS, loss=vision.BalancedSoftmaxLoss(COUNTS))
    torch.manual_seed(1)
    found = module.weighted_loss(images, labels)
    torch.manual_seed(1)
    rotated, turns = rotate(images)
    adjusted = (pair_logits(network, rotated) + COUNTS.log()).flatten(1)
    expected = functional.cross_entropy(adjusted, turns * len(COUNTS) + labels)
    torch.testing.assert_close(found, expected)
    parameters = list(network.parameters())
    torch.testing.assert_close(torch.autograd.grad(found, parameters), torch.autograd.grad(expected, parameters))


def test_it_names_what_it_cannot_train():
    with pytest.raises(UserError, match="network=turned"):
        vision.TurnsModule(vision.Classifier(vision.CifarResNet(8), len(COUNTS)), COUNTS)
    with pytest.raises(UserError, match="inside the backbone"):
        vision.TurnsModule(network_and_batch()[0], COUNTS, mixing=vision.Mixup(layers=["backbone.stem"]))
