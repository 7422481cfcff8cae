"""The publishers' own file formats."""

import gzip
import io
import pickle
import tarfile
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from pathlib import Path, PurePosixPath
from typing import Any

import numpy as np

from ltlearn.vision.data.catalog import Copy, PublicData
from ltlearn.vision.data.source import Source, Split

_CIFAR10_BATCHES = [f"data_batch_{number}" for number in range(1, 6)]
# For each class count, the (training files, test file, names file) of the Python and the binary version.
_CIFAR_LAYOUTS = {
    10: [
        (_CIFAR10_BATCHES, "test_batch", "batches.meta"),
        ([f"{name}.bin" for name in _CIFAR10_BATCHES], "test_batch.bin", "batches.meta.txt"),
    ],
    100: [(["train"], "test", "meta"), (["train.bin"], "test.bin", "fine_label_names.txt")],
}


def find_cifar(root: Path, data: PublicData) -> Copy | None:
    """The Python or the binary version, unpacked or as its archive."""
    for train, test, names in _CIFAR_LAYOUTS[data.num_classes]:
        if files := _find_together(root, [*train, test, names]):
            return Copy(files, lambda: _read_cifar({file.name: file.read_bytes() for file in files}, data))
    for version in ("python", "binary"):
        name = f"cifar-{data.num_classes}-{version}.tar"
        for archive in _find_together(root, [name], compressed=True):
            return Copy([archive], partial(_read_cifar_archive, archive, data))
    return None


def find_idx(root: Path, data: PublicData) -> Copy | None:
    """The four MNIST-style files, gzipped or not."""
    names = [f"{split}-{part}-ubyte" for split in ("train", "t10k") for part in ("images-idx3", "labels-idx1")]
    files = _find_together(root, names, compressed=True)
    return _copy(files, data, lambda: [_read_idx_split(*files[:2]), _read_idx_split(*files[2:])])


def find_svhn(root: Path, data: PublicData) -> Copy | None:
    files = _find_together(root, ["train_32x32.mat", "test_32x32.mat"])
    return _copy(files, data, lambda: [read_svhn_split(file) for file in files])


def find_svhn_extra(root: Path) -> Path | None:
    return next(iter(_find_together(root.parent if root.is_file() else root, ["extra_32x32.mat"])), None)


def _copy(files: list[Path], data: PublicData, read_splits: Callable[[], list[Split]]) -> Copy | None:
    def read() -> Source:
        train, test = read_splits()
        return Source(train, test, list(data.class_names or ()))

    return Copy(files, read) if files else None


def _find_together(root: Path, names: Sequence[str], compressed: bool = False) -> list[Path]:
    """These files in one folder: `root`, one up to two levels below it, or the one that `root` is in."""
    endings = ("", ".gz") if compressed else ("",)
    if root.is_file():
        folders = [root.parent] if root.name.removesuffix(".gz") in names else []
    else:
        folders = [root, *sorted(root.glob("*/")), *sorted(root.glob("*/raw/"))]
    for folder in folders:
        found = [next((file for end in endings if (file := folder / f"{name}{end}").is_file()), None) for name in names]
        if all(found):
            return [file for file in found if file]
    return []


def _read_cifar_archive(archive: Path, data: PublicData) -> Source:
    with tarfile.open(archive) as tar:
        contents = {
            PurePosixPath(entry.name).name: file.read()
            for entry in tar
            if (file := entry.isfile() and tar.extractfile(entry))
        }
    return _read_cifar(contents, data)


def _read_cifar(contents: Mapping[str, bytes], data: PublicData) -> Source:
    python, binary = _CIFAR_LAYOUTS[data.num_classes]
    is_python = python[1] in contents
    train, test, names = python if is_python else binary

    def read_batch(content: bytes) -> tuple[np.ndarray, np.ndarray]:
        if not content:
            raise EOFError("a file is empty")
        if is_python:
            batch = _unpickle(content)
            return batch["data"], batch["fine_labels" if data.num_classes == 100 else "labels"]
        label_bytes = 2 if data.num_classes == 100 else 1  # CIFAR-100 has the coarse label first
        records = np.frombuffer(content, np.uint8).reshape(-1, label_bytes + 3072)
        return records[:, label_bytes:], records[:, label_bytes - 1]

    def read_split(files: Sequence[str]) -> Split:
        planes, labels = zip(*(read_batch(contents[file]) for file in files), strict=True)
        pixels = np.concatenate(planes).reshape(-1, 3, 32, 32).transpose(0, 2, 3, 1)
        return Split(pixels, np.concatenate(labels).astype(np.int64))

    if is_python:
        class_names = _unpickle(contents[names])["fine_label_names" if data.num_classes == 100 else "label_names"]
    else:
        class_names = contents[names].decode().split()
    return Source(read_split(train), read_split([test]), list(class_names))


class _ArrayUnpickler(pickle.Unpickler):
    """CIFAR's Python version is a pickle. This rebuilds arrays and refuses everything else."""

    def find_class(self, module: str, name: str) -> Any:
        module = module.replace("numpy.core", "numpy._core")
        allowed = ("numpy.ndarray", "numpy.dtype", "numpy._core.multiarray._reconstruct")
        if f"{module}.{name}" not in (*allowed, "numpy._core.numeric._frombuffer", "_codecs.encode"):
            raise pickle.UnpicklingError(f"it would run {module}.{name}, which no CIFAR file does")
        return super().find_class(module, name)


def _unpickle(content: bytes) -> dict[str, Any]:
    return _ArrayUnpickler(io.BytesIO(content), encoding="latin1").load()


def _read_idx_split(images: Path, labels: Path) -> Split:
    return Split(_read_idx(images)[..., None], _read_idx(labels).astype(np.int64))


def _read_idx(file: Path) -> np.ndarray:
    content = gzip.decompress(file.read_bytes()) if file.suffix == ".gz" else file.read_bytes()
    dimensions = content[3]
    shape = np.frombuffer(content, ">u4", dimensions, offset=4)
    return np.frombuffer(content, np.uint8, offset=4 + 4 * dimensions).reshape(shape)


def read_svhn_split(file: Path) -> Split:
    import scipy.io

    try:
        content = scipy.io.loadmat(file)
    except scipy.io.matlab.MatReadError as error:
        raise ValueError(error) from error
    return Split(content["X"].transpose(3, 0, 1, 2), content["y"].ravel().astype(np.int64) % 10)
