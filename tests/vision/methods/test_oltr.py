"""OLTR's layers, loss, stages and open-set figures against the paper's formulas."""

import numpy as np
import pytest
import torch
from fitting import Snapshots, backbone, fit
from helpers import QUICK, png, write
from torch import nn
from torch.nn import functional

import ltlearn
from ltlearn import UserError, vision


def scrambled(**options):
    """With weights in the places that start at zero or as the identity."""
    network = vision.MemoryClassifier(backbone(), 3, **options).double()
    for parameter in (network.attention.out.weight, network.embed.weight, network.centroids):
        nn.init.normal_(parameter, std=0.2)
    return network


def test_the_network_follows_the_formulas():
    net, images = scrambled(grid=2), torch.randn(3, 1, 8, 8, dtype=torch.float64)
    attention = net.attention
    for logits, maps in zip(net(images), net.backbone.blocks(net.backbone.stem(images)), strict=True):
        places = [maps[:, row, column] for row in range(2) for column in range(2)]
        outputs = []
        for x, gate in zip(places, attention.places(maps.flatten()).softmax(0), strict=True):
            shares = torch.stack([attention.query(x) @ attention.key(other) for other in places]).softmax(0)
            seen = sum(share * attention.value(other) for share, other in zip(shares, places, strict=True))
            outputs.append(x + gate * attention.out(seen))
        f = net.embed(sum(outputs) / 4).relu()
        memory = sum(share * c for share, c in zip(net.hallucinator(f).softmax(0), net.centroids, strict=True))
        v = 10 / min((f - c).norm() for c in net.centroids) * (f + net.selector(f).tanh() * memory)
        cosines = functional.cosine_similarity(v[None], net.head.weight)
        torch.testing.assert_close(logits, 16 * v.norm() / (1 + v.norm()) * cosines)
    assert torch.autograd.grad(net(images).sum(), net.centroids, allow_unused=True) == (None,)


def test_the_centroid_loss_has_the_authors_gradients():
    module, labels = vision.OLTRModule(scrambled()), torch.tensor([0, 0, 0, 1])
    centroids, features = module.network.centroids, (0.2 * torch.randn(4, 16).double()).requires_grad_()
    pairs = [(i, j) for i in range(4) for j in range(3) if j != labels[i]]
    repel = 10 - sum((features[i] - centroids[j]).square().sum() for i, j in pairs) / 12
    attract = (features - centroids[labels]).square().sum() / 8
    loss, expected = module.centroid_loss(features, labels), 0.01 * (attract + 0.01 * repel)
    assert repel > 0 and loss.item() == pytest.approx(expected.item())

    by_hand = [(centroids[j] - features[labels == j]).sum(0) / (1 + count) / 4 for j, count in enumerate([3, 1, 0])]
    to_features, to_centroids = torch.autograd.grad(loss, [features, centroids])
    torch.testing.assert_close(to_features, torch.autograd.grad(expected, features, retain_graph=True)[0])
    torch.testing.assert_close(to_centroids, torch.stack(by_hand) + torch.autograd.grad(1e-4 * repel, centroids)[0])


def test_the_two_stages():
    data, snapshots = vision.DigitsLT(batch_size=250), Snapshots()
    recipe = vision.Recipe(warmup=0, milestones=[0.5], gamma=0.1)
    module = vision.OLTRModule(vision.MemoryClassifier(backbone(), 10), recipe=recipe, first_stage=0.5)
    _, steps = fit(module, 4, data, callbacks=[snapshots])
    assert [epoch for epoch, batch in steps[::2] if (batch.labels == 9).sum() > 15] == [2, 3]
    assert [rates["classifier"] for rates in snapshots.rates] == pytest.approx([0.1, 0.01, 0.1, 0.01])
    assert [rates[""] for rates in snapshots.rates] == pytest.approx([0.1, 0.01, 0.01, 0.001])
    assert snapshots.changed(1) == {"backbone", "hallucinator", "head"}
    assert snapshots.changed(3) == snapshots.changed(1) | {"attention", "embed", "selector", "centroids"}


def test_the_centroids_start_at_the_class_means():
    data, snapshots = vision.DigitsLT(batch_size=250), Snapshots()
    module = vision.OLTRModule(vision.MemoryClassifier(backbone(), 10), feature_rate=0)
    fit(module, 2, data, callbacks=[snapshots])
    pixels, labels = map(torch.tensor, data.train_split)
    features = snapshots.networks[0].eval().backbone(data.preprocessing.normalize(pixels))
    means = torch.stack([features[labels == label].mean(0) for label in range(10)])
    torch.testing.assert_close(module.network.centroids, means)


def test_attention_needs_a_map():
    flat = nn.Sequential(nn.Flatten(), nn.Linear(64, 8))
    flat.num_features = 8
    with pytest.raises(UserError, match=r"network\.attention=false"):
        vision.MemoryClassifier(flat, 10)
    module = vision.OLTRModule(vision.MemoryClassifier(flat, 10, attention=False))
    trainer, _ = fit(module, 10, vision.DigitsLT(batch_size=64, augment=None))
    assert trainer.test(module, vision.DigitsLT(), verbose=False)[0]["test/accuracy"] > 0.5


def test_the_f_measure():
    network = nn.Linear(2, 2, bias=False)
    nn.init.eye_(network.weight)
    first, second, unsure = [5.0, 0], [0, 5.0], [0.1, 0]
    known = [(torch.tensor([first, first, second, second, unsure]), torch.tensor([0, 0, 1, 0, 0]))]
    unknown = [(torch.tensor([first, unsure, unsure, unsure]), torch.full((4,), -1))]
    precision, recall = 3 / 5, 3 / 4
    assert vision.open_set_metrics(network, known, unknown, 0.6) == pytest.approx(
        {
            "open_set/known_rejected": 1 / 5,
            "open_set/unknown_size": 4,
            "open_set/unknown_rejected": 3 / 4,
            "open_set/f_measure": 2 * precision * recall / (precision + recall),
        }
    )
    assert vision.open_set_metrics(network, known)["open_set/f_measure"] is None


@pytest.mark.parametrize(("rebalance", "threshold"), [("none", 0.4), ("ncm", 0.8)])
def test_open_set_figures_are_the_saved_models(rebalance, threshold, tmp_path):
    noise = np.random.default_rng(0).integers(256, size=(30, 8, 8, 1), dtype=np.uint8)
    for index, pixels in enumerate(noise):
        write(tmp_path / "other (1)" / f"{index}.png", png(pixels))
    open_set = ("method.open_set=other (1)", f"method.reject_below={threshold}")
    run = ltlearn.run("experiment=oltr", *QUICK, *open_set, f"rebalance={rebalance}")
    model, test = ltlearn.load(run.path), vision.DigitsLT().source.test
    known, unknown = (
        vision.predict_or_reject(model.predict_proba(each), threshold).numpy() for each in (test.pixels, noise)
    )
    correct = (known == test.labels).sum()
    precision, recall = correct / len(known), correct / (correct + (unknown != -1).sum())
    assert 0 < run.metrics["open_set/known_rejected"] == np.mean(known == -1) < 1
    assert run.metrics["open_set/f_measure"] == pytest.approx(2 / (1 / precision + 1 / recall))


@pytest.mark.parametrize(
    ("setting", "message"),
    [("method.open_set=missing", "not a folder"), ("method.open_set=empty", "image"), ("network=classifier", "memory")],
)
def test_mistakes_are_refused_before_training(setting, message, tmp_path):
    (tmp_path / "empty").mkdir()
    with pytest.raises(UserError, match=message):
        ltlearn.run("experiment=oltr", *QUICK, setting, "output_dir=run")
    assert not list(tmp_path.glob("run/checkpoints/*/*"))
