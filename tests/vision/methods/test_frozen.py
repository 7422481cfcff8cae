"""The frozen backbone's whitening against SciPy."""

import numpy as np
import pytest
import scipy.linalg
import torch
from fitting import backbone, fit

from ltlearn import vision
from ltlearn.config import compose
from ltlearn.vision.networks.whitened import Whitener
from ltlearn.vision.stages.job import ImageJob


def features(classes, per_class, size=12):
    random = np.random.default_rng(classes)
    labels = np.repeat(np.arange(classes), per_class)
    noise = random.normal(size=(len(labels), size)) @ random.normal(size=(size, size))
    return 3 * random.normal(size=(classes, size))[labels] + noise, labels


def fitted(values, labels):
    whitener = Whitener(values.shape[1])
    whitener.fit(torch.tensor(values).float(), torch.tensor(labels))
    return whitener.matrix.numpy()


@pytest.mark.parametrize(("classes", "per_class", "strength"), [(30, 5, 0.25), (5, 2, 1 / 74), (5000, 3, 0.49998)])
def test_it_is_the_inverse_root_of_the_shrunk_covariance(classes, per_class, strength):
    values, labels = features(classes, per_class)
    within = np.mean([np.cov(rows.T) for rows in values.reshape(classes, per_class, -1)], axis=0)
    shrunk = (1 - strength) * np.eye(12) + strength * within / within.diagonal().mean()
    np.testing.assert_allclose(fitted(values, labels), np.linalg.inv(scipy.linalg.sqrtm(shrunk)), atol=1e-4)


def test_one_image_for_each_class_changes_nothing():
    assert np.array_equal(fitted(*features(40, 1)), np.eye(12))


def test_the_head_learns_on_the_features_that_it_later_reads():
    network, data = vision.WhitenedClassifier(backbone(), 10, vision.CosineHead), vision.DigitsLT(batch_size=1000)
    _, ((_, (cached, labels)),) = fit(vision.FrozenBackboneModule(network), 1, data)
    assert not network.whitener.matrix.equal(torch.eye(16))
    direct = torch.cat([network.eval().features(images) for images, _ in data.in_order(data.train_split)])
    for label in range(10):
        torch.testing.assert_close(cached[labels == label].mean(0), direct[data.train_split.labels == label].mean(0))


@pytest.mark.parametrize(
    ("words", "name"),
    [
        (["dataset=cifar100_lt"], "vit_base_patch14_dinov2.lvd142m"),
        (["dataset=images", "dataset.root=photos"], "vit_small_patch14_dinov2.lvd142m"),
        (["dataset=cifar100_lt", "model=resnet18"], "resnet18.a1_in1k"),
    ],
)
def test_the_backbone_suits_the_images(words, name):
    assert compose(["experiment=pretrained", *words]).config["model"]["name"] == name


def test_its_time_is_estimated_without_reading_every_image():
    job = ImageJob(compose(["experiment=pretrained", "dataset=digits_lt", "model=resnet32", "model.depth=8"]).config)
    sizes = []
    with job.untrained.network.backbone.register_forward_pre_hook(lambda _, inputs: sizes.append(len(*inputs))):
        (seconds,) = job.estimate({}).values()
    assert seconds > 0 and 0 < sum(sizes) < sum(job.data.class_counts) / 10
