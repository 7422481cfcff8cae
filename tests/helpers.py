"""Small data sets in the publishers' formats, and short runs."""

import gzip
import io
import json
import pickle
import subprocess
import sys
import tarfile

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import scipy.io
from PIL import Image
from safetensors.torch import load_file

import ltlearn
from ltlearn.runs.loggers import CsvLogger

CIFAR10_COUNTS = [5000, 2997, 1796, 1077, 645, 387, 232, 139, 83, 50]
QUICK = ("model.depth=8", "recipe.batch_size=64", "trainer.max_epochs=3")


def command_line(*arguments, **options):
    return subprocess.run([sys.executable, "-m", "ltlearn", *arguments], capture_output=True, text=True, **options)


class PowerCut(Exception):
    pass


def run_until(epoch, *overrides, stage="fit"):
    """Stop between the history row of `epoch` and its checkpoint."""

    def log(logger, name, number, values, log=CsvLogger.log):
        log(logger, name, number, values)
        if (name, number) == (stage, epoch):
            raise PowerCut

    with pytest.MonkeyPatch.context() as patch, pytest.raises(PowerCut):
        patch.setattr(CsvLogger, "log", log)
        ltlearn.run(*overrides, "output_dir=stopped")


def same_weights(first, second):
    ours, theirs = (load_file(path / "model" / "weights.safetensors") for path in (first, second))
    return ours.keys() == theirs.keys() and all(ours[name].equal(theirs[name]) for name in ours)


def untimed(metrics):
    return {key: value for key, value in metrics.items() if "seconds" not in key}


def random_splits(classes, shape, per_class=(6, 2)):
    """(pixels, labels) for train and test, with the labels in no order."""
    random = np.random.default_rng(0)
    labels = [random.permutation(np.repeat(np.arange(classes), count)) for count in per_class]
    return [(random.integers(256, size=(len(each), *shape), dtype=np.uint8), each) for each in labels]


def png(pixels):
    buffer = io.BytesIO()
    Image.fromarray(pixels.squeeze()).save(buffer, "png")
    return buffer.getvalue()


def write(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content)


def write_folders(root, splits, names):
    for split, (pixels, labels) in zip(("train", "test"), splits, strict=True):
        for index, label in enumerate(labels):
            write(root / split / names[label] / f"{index}.png", png(pixels[index]))


def write_parquet(root, splits, names):
    metadata = {"huggingface": json.dumps({"info": {"features": {"label": {"names": list(names)}}}})}
    for split, (pixels, labels) in zip(("train", "test"), splits, strict=True):
        images = [{"bytes": png(image), "path": None} for image in pixels]
        table = pa.table({"img": images, "label": labels}, metadata=metadata)
        (root / "plain_text").mkdir(parents=True, exist_ok=True)
        for shard, rows in enumerate((table[:7], table[7:])):
            pq.write_table(rows, root / "plain_text" / f"{split}-0000{shard}-of-00002.parquet")


def cifar_files(splits, names, binary):
    (train, train_labels), test = splits
    hundred = len(names) == 100
    if hundred:
        batches = {"train": (train, train_labels), "test": test}
    else:
        parts = zip(np.array_split(train, 5), np.array_split(train_labels, 5), strict=True)
        batches = {f"data_batch_{i}": part for i, part in enumerate(parts, 1)} | {"test_batch": test}
    prefix, files = "fine_" if hundred else "", {}
    for name, (pixels, labels) in batches.items():
        planes = pixels.transpose(0, 3, 1, 2).reshape(len(pixels), -1)
        if binary:
            columns = [labels // 5, labels] if hundred else [labels]
            files[f"{name}.bin"] = np.column_stack([*columns, planes]).astype(np.uint8).tobytes()
        else:
            files[name] = pickle.dumps({"data": planes, f"{prefix}labels": labels.tolist()}, protocol=2)
    if binary:
        files["fine_label_names.txt" if hundred else "batches.meta.txt"] = "\n".join(names).encode() + b"\n\n"
    else:
        files["meta" if hundred else "batches.meta"] = pickle.dumps({f"{prefix}label_names": list(names)})
    return files


def write_cifar(root, splits, names, binary=False):
    for name, content in cifar_files(splits, names, binary).items():
        write(root / "cifar-batches" / name, content)


def write_cifar_archive(root, splits, names, binary=False):
    root.mkdir(exist_ok=True)
    with tarfile.open(root / f"cifar-{len(names)}-{'binary' if binary else 'python'}.tar.gz", "w:gz") as archive:
        for name, content in cifar_files(splits, names, binary).items():
            entry = tarfile.TarInfo(f"cifar-batches/{name}")
            entry.size = len(content)
            archive.addfile(entry, io.BytesIO(content))


def write_idx(root, splits, names, compress=True):
    for split, (pixels, labels) in zip(("train", "t10k"), splits, strict=True):
        for part, array in (("images-idx3", pixels[..., 0]), ("labels-idx1", labels.astype(np.uint8))):
            content = bytes([0, 0, 8, array.ndim]) + np.array(array.shape, ">u4").tobytes() + array.tobytes()
            name = f"{split}-{part}-ubyte"
            write(*((root / f"{name}.gz", gzip.compress(content)) if compress else (root / name, content)))


def write_svhn(root, splits, names):
    root.mkdir(exist_ok=True)
    for split, (pixels, labels) in zip(("train", "test"), splits, strict=True):
        content = {"X": pixels.transpose(1, 2, 3, 0), "y": np.where(labels == 0, 10, labels)[:, None]}
        scipy.io.savemat(root / f"{split}_32x32.mat", content)
