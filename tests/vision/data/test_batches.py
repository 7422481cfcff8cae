import collections
import itertools

import numpy as np
import pytest
import scipy.stats
import torch
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from torchvision import transforms

from ltlearn.vision import CIFAR10LT, AutoAugment, CropFlip, DigitsLT
from ltlearn.vision.data import autoaugment
from ltlearn.vision.data.preprocessing import Preprocessing


def noise(*shape):
    return torch.randint(1, 256, shape, dtype=torch.uint8, generator=torch.Generator().manual_seed(0))


def possible_crops(image, padding):
    padded = np.pad(image, ((padding, padding), (padding, padding), (0, 0)))
    for top, left, step in itertools.product(range(2 * padding + 1), range(2 * padding + 1), (1, -1)):
        yield padded[top : top + image.shape[0], left : left + image.shape[1]][:, ::step].tobytes()


@given(st.integers(1, 4), st.integers(1, 9), st.integers(1, 9), st.sampled_from([1, 3]), st.integers(0, 3))
def test_each_output_is_a_crop_of_its_own_image(count, height, width, channels, padding):
    images = noise(count, height, width, channels)
    outputs = CropFlip(padding)(images, torch.Generator().manual_seed(1))
    for image, output in zip(images.numpy(), outputs.numpy(), strict=True):
        assert output.tobytes() in set(possible_crops(image, padding))


@pytest.mark.parametrize("flip", [True, False])
def test_crops_and_flips_are_uniform_within_a_batch(flip):
    image = noise(1, 8, 8, 3)
    outputs = CropFlip(2, flip)(image.expand(5000, -1, -1, -1), torch.Generator().manual_seed(0))
    seen = collections.Counter(output.tobytes() for output in outputs.numpy())
    assert set(seen) == set(list(possible_crops(image[0].numpy(), 2))[:: 1 if flip else 2])
    assert scipy.stats.chisquare(list(seen.values())).pvalue > 1e-3


def test_normalisation_is_torchvisions():
    pixels, (mean, std) = noise(2, 5, 7, 3), (CIFAR10LT.mean, CIFAR10LT.std)
    reference = transforms.Compose([transforms.ToTensor(), transforms.Normalize(mean, std)])
    images = Preprocessing((5, 7), mean, std).normalize(pixels)
    torch.testing.assert_close(images, torch.stack([reference(Image.fromarray(each)) for each in pixels.numpy()]))
    assert images.is_contiguous(memory_format=torch.channels_last)


@pytest.mark.parametrize("steps", autoaugment.POLICY, ids=str)
def test_each_sub_policy_gives_the_images_that_torchvision_does(steps, monkeypatch):
    certain = [tuple((name, 1.0, level) for name, _, level in steps)]
    monkeypatch.setattr(autoaugment, "POLICY", certain)
    reference = transforms.AutoAugment(transforms.AutoAugmentPolicy.CIFAR10)
    reference.policies = certain
    image = noise(1, 32, 32, 3)
    torch.manual_seed(0)
    expected = torch.stack([reference(image[0].permute(2, 0, 1)).permute(1, 2, 0) for _ in range(24)]).unique(dim=0)
    ours = AutoAugment(0, False, cutout=0)(image.expand(24, -1, -1, -1), torch.Generator().manual_seed(0)).unique(dim=0)
    distances = (ours[:, None].float() - expected[None]).abs().mean((2, 3, 4))
    assert distances.min(0).values.max() < 2 and distances.min(1).values.max() < 2


def test_cutout_blanks_one_clipped_square(monkeypatch):
    monkeypatch.setattr(autoaugment, "POLICY", [()])
    images = AutoAugment(0, False, cutout=16)(noise(300, 32, 32, 1), torch.Generator().manual_seed(0))
    blank = images[..., 0] == 0
    heights, widths = blank.any(2).sum(1), blank.any(1).sum(1)
    assert blank.sum((1, 2)).equal(heights * widths) and (heights.min(), heights.max()) == (8, 16)


@pytest.mark.parametrize(("drop_last", "sizes"), [(False, [128, 128, 128, 102]), (True, [128, 128, 128])])
def test_outside_a_trainer_each_pass_is_a_new_epoch(drop_last, sizes):
    loader = DigitsLT(drop_last=drop_last).train_dataloader()
    first, second = list(loader), list(loader)
    assert [len(labels) for _, labels in first] == sizes and len(loader) == len(sizes)
    assert not first[0].labels.equal(second[0].labels)


@pytest.mark.parametrize(("batches_at_once", "calls"), [(0, [128, 128, 128, 102]), (3, [384, 102])])
def test_batches_that_are_augmented_together_come_apart_unchanged(batches_at_once, calls):
    seen = []

    def unchanged(images, random):
        seen.append(len(images))
        return images

    unchanged.bytes_at_once = batches_at_once * 128 * 64
    for ours, plain in zip(*(DigitsLT(augment=each).train_dataloader() for each in (unchanged, None)), strict=True):
        assert ours.images.equal(plain.images) and ours.labels.equal(plain.labels)
    assert seen == calls
