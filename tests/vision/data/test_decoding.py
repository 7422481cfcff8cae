import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from torchvision import transforms

from ltlearn import UserError
from ltlearn.vision import ResizedCrop
from ltlearn.vision.data.decoding import decode, decode_for
from ltlearn.vision.data.preprocessing import IMAGENET


def scene(width=96, height=64):
    """Smooth, and unlike any of its turns."""
    across, down = np.meshgrid(np.linspace(0, 1, width), np.linspace(0, 1, height))
    return Image.fromarray((255 * np.stack([across, down, np.sin(5 * across * down) ** 2], 2)).astype(np.uint8))


def distance(first, second):
    assert np.shape(first) == np.shape(second)
    return np.abs(np.asarray(first, float) - np.asarray(second)).mean()


@pytest.mark.parametrize(
    ("mode", "name"), [("RGBA", "a.png"), ("CMYK", "a.JPG"), ("CMYK", "a.tif"), ("P", "a.gif"), ("RGB", "a.webp")]
)
def test_every_colour_mode_shows_the_same(mode, name):
    (scene().quantize() if mode == "P" else scene().convert(mode)).save(name)
    assert distance(decode(name, 3), scene()) < 10


@pytest.mark.parametrize(
    ("scale", "dtype", "name"), [(1, "u1", "a.png"), (257, "u2", "a.png"), (1 / 255, "f4", "a.tif")]
)
def test_grey_of_any_depth_shows_the_same(scale, dtype, name):
    grey = np.asarray(scene().convert("L"))
    Image.fromarray((grey.astype(float) * scale).astype(dtype)).save(name)
    assert np.array_equal(decode(name, 3), np.stack([grey] * 3, 2))


def test_what_is_transparent_is_white():
    Image.new("RGBA", (4, 4), (10, 20, 30, 0)).save("a.png")
    assert (decode("a.png", 3) == 255).all()


@pytest.mark.parametrize(("orientation", "stored"), [(3, "ROTATE_180"), (6, "ROTATE_90"), (8, "ROTATE_270")])
@pytest.mark.parametrize("name", ["a.jpg", "a.png"])
def test_a_photo_is_turned_upright(orientation, stored, name):
    exif, upright = Image.Exif(), scene(1500, 1100)
    exif[0x0112] = orientation
    upright.transpose(Image.Transpose[stored]).save(name, exif=exif, compress_level=0)
    assert distance(decode_for(name, IMAGENET), decode_for(upright, IMAGENET)) < 2


@given(st.integers(40, 900), st.integers(40, 900))
def test_evaluation_equals_torchvisions_resize_and_centre_crop(width, height):
    usual = transforms.Compose([transforms.Resize(256), transforms.CenterCrop(224)])
    assert distance(decode_for(scene(width, height), IMAGENET), usual(scene(width, height))) < 0.1


@pytest.mark.parametrize("damage", [lambda whole: b"", lambda whole: whole[: len(whole) // 2], lambda whole: b"<html>"])
def test_a_damaged_file_is_named(damage, tmp_path):
    scene(400, 400).save(file := tmp_path / "ä.jpg")
    file.write_bytes(damage(file.read_bytes()))
    with pytest.raises(UserError, match=r"Cannot read .*ä\.jpg"):
        decode(file, 3)


@pytest.mark.parametrize("size", [(300, 300), (500, 200)])
def test_crops_are_distributed_as_torchvisions(size):
    torch.manual_seed(0)
    image = Image.new("L", size)
    theirs = [transforms.RandomResizedCrop.get_params(image, (0.08, 1), (3 / 4, 4 / 3)) for _ in range(2000)]
    theirs = np.array(theirs)[:, [1, 0, 3, 2]] / np.tile(size, 2)
    ours = ResizedCrop().boxes(torch.full((20_000,), size[0] / size[1]), torch.Generator().manual_seed(0)).numpy()
    assert np.abs(ours.mean(0) - theirs.mean(0)).max() < 0.02 and np.abs(ours.std(0) - theirs.std(0)).max() < 0.02
    assert ours.min() >= 0 and (ours[:, :2] + ours[:, 2:]).max() <= 1 + 1e-6


def test_a_crop_of_everything_changes_nothing_and_grey_is_luma():
    images, random = torch.from_numpy(np.array(scene(32, 32)))[None], torch.Generator().manual_seed(0)
    assert ResizedCrop(min_area=1, flip=False)(images, random).equal(images)
    grey = ResizedCrop(min_area=1, flip=False, grey=1)(images, random)[0]
    assert distance(grey, scene(32, 32).convert("L").convert("RGB")) < 0.6
