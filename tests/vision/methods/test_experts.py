"""The experts' loss against one worked out from each expert's own slice of the head."""

import pytest
import torch
from torch.nn import functional

from ltlearn import UserError, vision

EXPERTS, FEATURES, CLASSES = 3, 16, 5


def network_and_batch():
    torch.manual_seed(0)
    backbone = vision.ExpertResNet(EXPERTS, depth=8, width=FEATURES // 4)
    return vision.Classifier(backbone, CLASSES).eval(), torch.randn(6, 3, 16, 16), torch.randint(CLASSES, (6,))


def logits_of_each(network, images):
    shared, head = network.backbone.trunk(images), network.head
    pairs = zip(network.backbone.experts, head.weight.split(FEATURES, dim=1), strict=True)
    return torch.stack([expert(shared).mean((2, 3)) @ weight.T + head.bias for expert, weight in pairs])


def test_the_network_gives_the_mean_logits_of_experts_that_differ():
    network, images, _ = network_and_batch()
    each = logits_of_each(network, images)
    torch.testing.assert_close(network(images), each.mean(0))
    assert not network.backbone.experts[0][0].first.conv.weight.equal(network.backbone.experts[1][0].first.conv.weight)


def test_each_expert_answers_to_the_loss_alone():
    network, images, labels = network_and_batch()
    each = logits_of_each(network, images)
    expected = sum(functional.cross_entropy(logits, labels) for logits in each)
    found = vision.ExpertsModule(network).weighted_loss(images, labels)
    torch.testing.assert_close(found, expected)
    parameters = list(network.parameters())
    torch.testing.assert_close(torch.autograd.grad(found, parameters), torch.autograd.grad(expected, parameters))


def test_it_names_the_network_that_it_needs():
    with pytest.raises(UserError, match="model=experts"):
        vision.ExpertsModule(vision.Classifier(vision.CifarResNet(8), CLASSES))
