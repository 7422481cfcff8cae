import math

import pytest
import torch
from torch.nn import functional

from ltlearn.config import compose
from ltlearn.vision import (
    BilateralClassifier,
    CifarResNet,
    Classifier,
    CosineHead,
    LinearHead,
    MirroredClassifier,
    ShallowNet,
)


def parameters(module):
    return sum(parameter.numel() for parameter in module.parameters())


def test_published_parameter_counts():
    assert parameters(CifarResNet()) == 463_504
    assert parameters(Classifier(CifarResNet(), 10)) == 464_154
    assert parameters(BilateralClassifier(CifarResNet(), 10)) == 538_778


@pytest.mark.parametrize("size", [32, 7])
def test_the_backbone_is_he_et_al_with_option_a(size):
    backbone, images = CifarResNet().double(), torch.randn(3, 3, size, size, dtype=torch.float64)
    weights = iter(backbone.parameters())

    def layer(x, stride=1):
        x = functional.conv2d(x, next(weights), stride=stride, padding=1)
        return functional.batch_norm(x, None, None, next(weights), next(weights), training=True)

    x = layer(images).relu()
    for block in range(15):
        shortcut, stride = x, 2 if block in (5, 10) else 1
        if stride == 2:
            kept = x[:, :, ::2, ::2]
            zeros = torch.zeros_like(kept[:, : x.shape[1] // 2])
            shortcut = torch.cat([zeros, kept, zeros], dim=1)
        x = (layer(layer(x, stride).relu()) + shortcut).relu()
    torch.testing.assert_close(backbone(images), x.mean((2, 3)))


def test_initialisation():
    torch.manual_seed(0)
    network = BilateralClassifier(CifarResNet(), 100)
    first, second = (branch[0].second.conv.weight for branch in (network.conventional, network.rebalancing))
    assert not first.equal(second)
    assert [first.std().item(), second.std().item()] == pytest.approx([math.sqrt(2 / 576)] * 2, rel=0.02)
    assert network.head.weight.abs().max() <= 128**-0.5
    assert LinearHead(64, 100).weight.std().item() == pytest.approx(math.sqrt(2 / 64), rel=0.03)
    assert LinearHead(64, 100, "sigmoid_prior").bias.sigmoid().tolist() == pytest.approx([0.01] * 100)


def test_the_cosine_head_stays_exact_under_autocast():
    head, features = CosineHead(64, 10), torch.randn(5, 64)
    with torch.autocast("cpu"):
        logits = head(features)
    torch.testing.assert_close(logits, 30 * functional.cosine_similarity(features[:, None], head.weight[None], dim=2))


def test_bbn_infers_at_alpha_one_half():
    network, images = BilateralClassifier(CifarResNet(8), 10).eval(), torch.randn(4, 3, 8, 8)
    torch.testing.assert_close(network(images), network.blend(images, images, 0.5))


@pytest.mark.parametrize("channels", [1, 3])
def test_the_shallow_stem_loses_nothing_and_starts_with_the_patch_mean(channels):
    filters = ShallowNet(in_channels=channels).stem.conv.weight.flatten(1)
    positive, negative = filters.chunk(2)
    assert torch.allclose(positive @ positive.T, torch.eye(4 * channels), atol=1e-6) and negative.equal(-positive)
    assert torch.allclose(positive[0], torch.tensor((4 * channels) ** -0.5))


def test_mirroring_is_for_evaluation_and_only_where_training_mirrors():
    torch.manual_seed(0)
    network, images = MirroredClassifier(ShallowNet(), 5), torch.randn(3, 3, 32, 32)
    assert network.features(images).equal(network.backbone(images))
    backbone = network.eval().backbone
    assert torch.allclose(network.features(images), (backbone(images) + backbone(images.flip(3))) / 2, atol=1e-5)
    for dataset, mirrors in (("digits_lt", False), ("cifar10_lt", True)):
        assert compose(["experiment=fast", f"dataset={dataset}"]).config["network"]["mirror"] is mirrors
