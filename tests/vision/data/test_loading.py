"""Every layout of every public data set gives the same images under the same labels."""

import dataclasses
import hashlib
import os
import pickle
import shutil
from functools import partial

import helpers
import numpy as np
import pytest
import scipy.io
from PIL import Image

import ltlearn
from ltlearn import UserError
from ltlearn.vision import CIFAR10LT, CIFAR100LT, SVHNLT, FashionMNISTLT
from ltlearn.vision.data.loading import load_source

CIFAR_WRITERS = [partial(w, binary=b) for w in (helpers.write_cifar, helpers.write_cifar_archive) for b in (0, 1)]
OFFICIAL = {
    CIFAR10LT: CIFAR_WRITERS,
    CIFAR100LT: CIFAR_WRITERS,
    SVHNLT: [helpers.write_svhn],
    FashionMNISTLT: [helpers.write_idx, partial(helpers.write_idx, compress=False)],
}
LAYOUTS = [(m, w) for m, writers in OFFICIAL.items() for w in [*writers, helpers.write_folders, helpers.write_parquet]]


def write_copy(module, writer, root, names=None):
    splits = helpers.random_splits(module.data.num_classes, module.data.shape)
    official = module.data.class_names or [f"class_{label:03}" for label in range(100)]
    writer(root, splits, names or [name.replace("/", "_") for name in official])
    return splits


def assert_holds(source, splits):
    for read, (pixels, labels) in zip((source.train, source.test), splits, strict=True):
        assert len(read.labels) == len(labels)
        for label in set(labels):
            assert np.array_equal(read.pixels[read.labels == label], pixels[labels == label])


@pytest.mark.parametrize(("module", "writer"), LAYOUTS)
def test_layout(module, writer, tmp_path):
    splits = write_copy(module, writer, tmp_path / "copy")
    for _ in ("decoded", "cached"):
        data = module(tmp_path / "copy", imbalance_ratio=3, max_per_class=6)
        assert_holds(data.source, splits)
        assert len(data.class_names) == module.data.num_classes


def test_root_may_be_the_archive_itself(tmp_path):
    splits = write_copy(CIFAR10LT, helpers.write_cifar_archive, tmp_path / "copy")
    assert_holds(CIFAR10LT(tmp_path / "copy" / "cifar-10-python.tar.gz").source, splits)


def test_svhn_ranks_zero_last(tmp_path):
    write_copy(SVHNLT, helpers.write_svhn, tmp_path / "copy")
    counts = SVHNLT(tmp_path / "copy", max_per_class=6, imbalance_ratio=6).class_counts
    assert (counts[1], counts[0]) == (6, 1)


@pytest.mark.parametrize(
    ("module", "names"),
    [
        (CIFAR100LT, [str(label) for label in range(100)]),
        (CIFAR10LT, [str(label + 1) for label in range(10)]),
        (CIFAR10LT, [name.title() for name in CIFAR10LT.data.class_names]),
        (SVHNLT, ["10", *"123456789"]),
    ],
)
def test_other_spellings_of_the_classes_keep_the_official_order(module, names, tmp_path):
    splits = write_copy(module, helpers.write_folders, tmp_path / "copy", names)
    assert_holds(module(tmp_path / "copy").source, splits)


@pytest.fixture
def folders(tmp_path):
    root = tmp_path / "données (1)"
    return root, write_copy(CIFAR10LT, helpers.write_folders, root)


def test_folders_as_people_save_them(folders):
    root, splits = folders
    for stray in ("train/.DS_Store", "train/cat/Thumbs.db", "train/cat/._1.png", "train/.ipynb_checkpoints/1.png"):
        helpers.write(root / stray, b"junk")
    first, second, *_ = (root / "train" / "dog").iterdir()
    first.rename(first.with_suffix(".PNG"))
    Image.open(second).convert("RGBA").save(second)
    (root / "test").rename(root / "Test")
    assert_holds(CIFAR10LT(root).source, splits)


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda root: helpers.write(root / "train/cat/bad.png", b""), r"Cannot read .*bad\.png"),
        (lambda root: Image.new("RGB", (40, 30)).save(root / "test/cat/big.png"), r"big\.png is 40x30"),
        (lambda root: shutil.rmtree(root / "train/cat"), "9 classes"),
        (lambda root: (root / "train/airplane").rename(root / "train/plane"), "class 'plane'"),
        (lambda root: (root / "test/cat").rename(root / "test/cats"), "test class 'cats'"),
        (lambda root: shutil.rmtree(root / "test"), "no known layout"),
        (lambda root: [file.unlink() for file in (root / "train/truck").iterdir()], "'truck' has 0 images"),
    ],
)
def test_bad_folders_are_named(folders, spoil, message):
    spoil(folders[0])
    with pytest.raises(UserError, match=message):
        CIFAR10LT(folders[0], imbalance_ratio=2).digest()


@pytest.mark.parametrize(("module", "writer"), [each for each in LAYOUTS if each[1] is not helpers.write_folders])
@pytest.mark.parametrize("kept", [0, 0.513])
def test_a_truncated_file_is_an_error(module, writer, kept, tmp_path):
    write_copy(module, writer, tmp_path / "copy")
    largest = max((file for file in (tmp_path / "copy").rglob("*") if file.is_file()), key=os.path.getsize)
    largest.write_bytes(largest.read_bytes()[: int(kept * largest.stat().st_size)])
    with pytest.raises(UserError, match="damaged"):
        module(tmp_path / "copy").load_source()


def test_a_missing_shard_is_an_error(tmp_path):
    write_copy(CIFAR10LT, helpers.write_parquet, tmp_path / "copy")
    (tmp_path / "copy/plain_text/train-00000-of-00002.parquet").unlink()
    with pytest.raises(UserError, match="one of 2 files"):
        CIFAR10LT(tmp_path / "copy").load_source()


def test_a_cifar_pickle_runs_no_code(tmp_path):
    class MakesFolder:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "ran"),)

    write_copy(CIFAR10LT, helpers.write_cifar, tmp_path / "copy")
    (tmp_path / "copy/cifar-batches/test_batch").write_bytes(pickle.dumps(MakesFolder()))
    with pytest.raises(UserError, match="mkdir"):
        CIFAR10LT(tmp_path / "copy").load_source()
    assert not (tmp_path / "ran").exists()


def test_the_cache_is_reused_until_a_file_changes(folders, tmp_path):
    root, splits = folders
    files = sorted(root.rglob("*"))

    def load():
        return CIFAR10LT(root, cache_dir=tmp_path / "decoded").source

    load()
    (cache,) = (tmp_path / "decoded").iterdir()
    written = cache.stat().st_mtime_ns
    assert_holds(load(), splits)
    assert cache.stat().st_mtime_ns == written and sorted(root.rglob("*")) == files
    cache.write_bytes(cache.read_bytes()[:1000])
    assert_holds(load(), splits)
    Image.new("RGB", (32, 32)).save(next((root / "train/cat").iterdir()))
    assert load().train.pixels.max((1, 2, 3)).min() == 0


@pytest.fixture
def publisher(tmp_path, site):
    """CIFAR-10's description with its download on loopback, the images, and the archive."""
    splits = write_copy(CIFAR10LT, helpers.write_cifar_archive, tmp_path / "site")
    (archive,) = (tmp_path / "site").iterdir()
    downloads = [(f"{site}/{archive.name}", hashlib.md5(archive.read_bytes()).hexdigest())]
    return dataclasses.replace(CIFAR10LT.data, downloads=downloads), splits, archive


def test_an_empty_root_gets_the_download(publisher, tmp_path):
    data, splits, _ = publisher
    assert_holds(load_source(data, tmp_path / "home" / "cifar10"), splits)


@pytest.mark.parametrize("fault", ["missing", "cut"])
def test_a_failed_download_says_what_to_put_where_and_leaves_nothing(publisher, tmp_path, fault):
    data, _, archive = publisher
    archive.unlink() if fault == "missing" else archive.write_bytes(archive.read_bytes()[:99])
    with pytest.raises(UserError, match=r"not in .*home, and downloading .* failed.*\nPut cifar-10-python\.tar\.gz"):
        load_source(data, tmp_path / "home")
    assert not list((tmp_path / "home").glob("*"))


def test_real_cifar100(real_data):
    data = CIFAR100LT(real_data("cifar100"))
    assert (sum(data.class_counts), data.class_counts[0], data.class_counts[99]) == (10_847, 500, 5)
    assert np.bincount(data.source.test.labels).tolist() == [100] * 100
    assert (data.class_names[0], data.class_names[99]) == ("apple", "worm")
    assert np.allclose(data.source.train.pixels.mean((0, 1, 2)) / 255, [0.5071, 0.4865, 0.4409], atol=1e-4)


def test_svhns_extra_split_is_a_pool(tmp_path):
    write_copy(SVHNLT, helpers.write_svhn, tmp_path / "copy")
    words = (
        "experiment=ce",
        "dataset=svhn_lt",
        "dataset.root=copy",
        "dataset.max_per_class=6",
        "dataset.imbalance_ratio=2",
    )
    words += ("model.depth=8", "trainer.max_epochs=1", "recipe.batch_size=8", "unlabeled=extra")
    with pytest.raises(UserError, match=r"extra_32x32\.mat"):
        ltlearn.run(*words)
    pixels = np.random.default_rng(0).integers(256, size=(32, 32, 3, 37), dtype=np.uint8)
    scipy.io.savemat(tmp_path / "copy/extra_32x32.mat", {"X": pixels, "y": np.arange(37)[:, None] % 10 + 1})
    assert ltlearn.run(*words).metrics["unlabeled/size"] == 37
