"""The range and contrastive losses against their formulas, written with loops."""

import itertools
import math
import statistics

import pytest
import torch
from fitting import backbone, fit
from hypothesis import given
from hypothesis import strategies as st
from torch.nn import functional

from ltlearn import UserError, vision

LABELS = st.lists(st.integers(0, 3), min_size=1, max_size=12)


def rows(count, seed=0):
    return torch.randn(count, 5, dtype=torch.float64, generator=torch.Generator().manual_seed(seed))


def similarity(first, second, temperature):
    return functional.cosine_similarity(first, second, dim=0).item() / temperature


def squared_distances(points):
    return sorted((first - second).square().sum().item() for first, second in itertools.combinations(points, 2))


@given(LABELS, st.integers(1, 3))
def test_range_loss(labels, ranges):
    features = rows(len(labels))
    unit = statistics.mean(squared_distances(features) or [1])
    classes = [features[torch.tensor(labels) == label] for label in set(labels)]
    widest = [squared_distances(members)[-ranges:] for members in classes if len(members) > 1]
    intra = statistics.mean([statistics.harmonic_mean(each) / unit for each in widest] or [0])
    nearest = min(squared_distances([members.mean(0) for members in classes]), default=math.inf)
    loss = vision.RangeLoss(ranges, margin=0.8, intra_weight=2, inter_weight=3)
    expected = 2 * intra + 3 * max(0, 0.8 - nearest / unit)
    for moved in (features, 100 * features + 7):
        assert loss(moved, torch.tensor(labels)).item() == pytest.approx(expected)


def test_range_loss_has_the_gradient_of_its_value():
    labels = torch.tensor([0, 0, 0, 0, 1, 1, 2])
    assert torch.autograd.gradcheck(lambda x: vision.RangeLoss(margin=2)(x, labels), rows(7).requires_grad_())


@pytest.mark.parametrize("features", [rows(2).repeat(2, 1), torch.zeros(4, 5)])
def test_range_loss_of_an_image_drawn_twice(features):
    loss = vision.RangeLoss()(features.requires_grad_(), torch.tensor([0, 1, 0, 1]))
    assert loss.isfinite() and torch.autograd.grad(loss, features)[0].isfinite().all()


def test_grouped_sampling_keeps_every_image_and_pairs_the_rare_ones():
    labels = torch.tensor([0] * 400 + [2] * 8 + [3] * 4 + [4])
    sampler = vision.GroupedSampler(labels)
    first = list(sampler)
    sampler.set_epoch(1)
    assert sorted(first) == list(range(len(labels))) and first != list(sampler)
    runs = [len(list(run)) for label, run in itertools.groupby(labels[first].tolist()) if label != 4]
    assert len(runs) > 3 and all(length % 4 == 0 for length in runs)


@given(LABELS)
def test_supcon_loss(labels):
    points, total = rows(len(labels)), 0
    for i, label in enumerate(labels):
        others = {j: similarity(points[i], points[j], 0.2) for j in range(len(labels)) if j != i}
        denominator = sum(map(math.exp, others.values()))
        total -= statistics.mean([s - math.log(denominator) for j, s in others.items() if labels[j] == label] or [0])
    assert vision.SupConLoss(0.2)(points, torch.tensor(labels)).item() == pytest.approx(total / len(labels))


@given(LABELS)
def test_balanced_contrastive_loss(labels):
    points, prototypes, total = rows(len(labels)), rows(4, seed=1), 0
    for i, label in enumerate(labels):
        by_class = [[similarity(points[i], prototype, 0.2)] for prototype in prototypes]
        for j in set(range(len(labels))) - {i}:
            by_class[labels[j]].append(similarity(points[i], points[j], 0.2))
        denominator = sum(statistics.mean(map(math.exp, each)) for each in by_class)
        total += math.log(denominator) - statistics.mean(by_class[label])
    loss = vision.BalancedContrastiveLoss(0.2)(points, torch.tensor(labels), prototypes)
    assert loss.item() == pytest.approx(total / len(labels))


def views(count):
    torch.manual_seed(1)
    return [vision.Batch(torch.randn(4, 1, 8, 8), torch.tensor([0, 1, 1, 2])) for _ in range(count)]


def test_supcon_features_learn_from_the_contrast_alone():
    module, (first, second) = vision.SupConModule(vision.Classifier(backbone(), 3)), views(2)
    stem = module.network.backbone.stem.conv.weight
    (ours,) = torch.autograd.grad(module.training_step([first, second], 0), stem)
    projections = module.project(module.network.backbone(torch.cat([first.images, second.images])))
    contrast = vision.SupConLoss(0.1)(projections, torch.cat([first.labels, second.labels]))
    torch.testing.assert_close(ours, torch.autograd.grad(contrast, stem)[0])


def test_bcl_classifies_the_first_view_and_contrasts_the_others():
    counts, batch = [50, 5, 1], views(3)
    module = vision.BCLModule(vision.Classifier(backbone(), 3, vision.CosineHead), vision.BalancedSoftmaxLoss(counts))
    features, labels = module.network.backbone(torch.cat([view.images for view in batch])), batch[0].labels
    adjusted = functional.cross_entropy(module.network.head(features[:4]) + torch.tensor(counts).log(), labels)
    prototypes = module.project_class(module.network.head.weight)
    contrast = vision.BalancedContrastiveLoss(0.07)(module.project(features)[4:], torch.cat([labels] * 2), prototypes)
    torch.testing.assert_close(module.training_step(batch, 0), adjusted + 0.35 * contrast)


def test_views_are_the_same_images_augmented_anew():
    module = vision.BCLModule(vision.Classifier(backbone(), 10), vision.CrossEntropyLoss(), view=vision.ResizedCrop())
    first, second, third = fit(module, 1, vision.DigitsLT(batch_size=1000))[1][0][1]
    assert first.labels.equal(second.labels) and first.labels.equal(third.labels)
    assert not second.images.equal(third.images) and not first.images.equal(second.images)


def test_a_head_without_class_vectors_is_refused():
    network = vision.Classifier(backbone(), 3, lambda *sizes: torch.nn.Sequential(torch.nn.Linear(*sizes)))
    with pytest.raises(UserError, match="one weight vector per class"):
        vision.BCLModule(network, vision.CrossEntropyLoss())
