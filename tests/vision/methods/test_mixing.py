"""Mixing against soft labels and against the network run by hand."""

import pytest
import pytorch_lightning as pl
import torch
from fitting import backbone, fit
from torch.nn import functional

import ltlearn
from ltlearn import UserError, vision

LABELS = torch.tensor([0, 1, 2, 2, 1, 0])


def images():
    return torch.randn(6, 1, 8, 8, dtype=torch.float64, generator=torch.Generator().manual_seed(1))


def network():
    return vision.Classifier(backbone(), 3).double()


@pytest.mark.parametrize("sampler", [None, vision.ReversedSampler])
@pytest.mark.parametrize(("layer", "cut"), [("images", 0), ("backbone.blocks.1", 3), ("features", 5)])
def test_the_blend_is_made_at_the_layer(layer, cut, sampler):
    net = network()
    logits, ((share, own), (rest, partners)) = vision.Mixup(layers=[layer], sampler=sampler)(net, images())
    layers = torch.nn.Sequential(net.backbone.stem, *net.backbone.blocks, net.backbone.pool, net.head)
    hidden = layers[:cut](images())
    torch.testing.assert_close(logits, layers[cut:](share * hidden[own] + (1 - share) * hidden[partners]))
    positions = torch.arange(6)
    assert share + rest == 1 and sorted(positions[partners].tolist()) == ([3, 4, 5] if sampler else list(range(6)))
    assert positions[own].tolist() == list(range(len(logits))) and len(net(images())) == 6


@pytest.mark.parametrize("reduction", ["weighted_mean", "batch_mean"])
@pytest.mark.parametrize("sampler", [None, vision.ReversedSampler])
@pytest.mark.parametrize("class_weights", [None, [1.0, 2.0, 5.0]])
@pytest.mark.parametrize("image_weights", [None, torch.tensor([1, 1, 0.5, 0, 2, 1])])
def test_the_loss_is_cross_entropy_with_soft_labels(reduction, sampler, class_weights, image_weights):
    mixing = vision.Mixup(sampler=sampler)
    module = vision.LossReweightModule(network(), class_weights=class_weights, reduction=reduction, mixing=mixing)
    module.trainer = pl.Trainer(max_epochs=1, logger=False)
    torch.manual_seed(0)
    logits, ((share, own), (_, partners)) = mixing(module.network, images())
    torch.manual_seed(0)
    loss = module.weighted_loss(images(), LABELS, image_weights)

    targets = functional.one_hot(LABELS) * torch.tensor(class_weights or [1.0] * 3)
    targets = targets if image_weights is None else targets * image_weights[:, None]
    soft = share * targets[own] + (1 - share) * targets[partners]
    divisor = soft.sum() if reduction == "weighted_mean" else len(soft)
    assert loss.item() == pytest.approx((-(soft * logits.log_softmax(1)).sum() / divisor).item(), rel=1e-5)


@pytest.mark.parametrize("alpha", [0.01, 0.2, 1.0])
def test_the_share_follows_beta(alpha):
    torch.manual_seed(0)
    shares = torch.tensor([vision.Mixup(alpha)(torch.nn.Identity(), torch.ones(2))[1][0][0] for _ in range(1500)])
    assert shares.mean().item() == pytest.approx(0.5, abs=0.04)
    assert shares.var().item() == pytest.approx(1 / (8 * alpha + 4), rel=0.1)


def test_partners_come_from_the_second_sampler():
    mixing = vision.Mixup(layers=["images", "features"], sampler=vision.ReversedSampler)
    module = vision.LossReweightModule(vision.Classifier(backbone(), 10), mixing=mixing)
    _, steps = fit(module, 1, vision.DigitsLT(batch_size=1000))
    own, partners = (labels.bincount() for labels in module.joined(steps[0][1])[1].chunk(2))
    assert own[0] > 5 * own[9] and partners[9] > 5 * partners[0]


@pytest.mark.parametrize(
    ("setting", "message"),
    [("layers=[layer2]", "no layer 'layer2'.*backbone.blocks.0"), ("layers=features", "a list"), ("alpha=0", "alpha")],
)
def test_mistakes_are_refused_before_training(setting, message, tmp_path):
    with pytest.raises(UserError, match=message):
        ltlearn.run("experiment=mixup", f"mixing.{setting}", "output_dir=run")
    assert not (tmp_path / "run").exists()


def test_a_layer_that_does_not_run_once_is_refused():
    net = network()
    net.spare = torch.nn.ReLU()
    with pytest.raises(UserError, match="runs 0 times"):
        vision.Mixup(layers=["spare"])(net, images())


@pytest.mark.parametrize("sampler", [None, vision.ReversedSampler])
def test_cutmix_pastes_one_box_and_gives_each_label_its_area(sampler):
    torch.manual_seed(0)
    plain, pasted_shares = torch.arange(6.0).view(6, 1, 1, 1).expand(6, 3, 20, 30), []
    for _ in range(300):
        mixed, ((share, own), (rest, partners)) = vision.Mixup(layers=["patch"], sampler=sampler)(lambda x: x, plain)
        torch.testing.assert_close(mixed.mean((1, 2, 3)), (share * plain[own] + rest * plain[partners])[:, 0, 0, 0])
        assert ((mixed == plain[own]) | (mixed == plain[partners])).all()
        box = (mixed != plain[own]).any(0)[0]
        assert box.equal(box.any(1)[:, None] & box.any(0))
        pasted_shares.append(rest)
    # A box of side s with an even centre keeps s - s²/4 of each axis, and s² is even on [0, 1].
    assert sum(pasted_shares) / 300 == pytest.approx(1 / 2 - 1 / 5 + 1 / 48, abs=0.03)
