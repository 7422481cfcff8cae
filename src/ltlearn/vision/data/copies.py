"""Copies of a public data set in general formats: class folders and Hugging Face Parquet."""

import json
import os
import re
from collections.abc import Iterable, Iterator
from functools import partial
from pathlib import Path

import numpy as np
from PIL import Image

from ltlearn.errors import UserError
from ltlearn.vision.data.catalog import Copy, PublicData
from ltlearn.vision.data.decoding import decode
from ltlearn.vision.data.source import Source, Split

SPLITS = ("train", "test")
_SYSTEM_NAMES = (".", "__MACOSX", "@eaDir")
_SHARD = re.compile(r"-\d+-of-(\d+)")


def find_class_folders(root: Path, data: PublicData) -> Copy | None:
    """`train/<class>/` and `test/<class>/`, in `root` or in the folder that unpacking made there."""
    for parent in [root, *_subfolders(root)]:
        named = {folder.name.lower(): folder for folder in _subfolders(parent)}
        if all(split in named and _subfolders(named[split]) for split in SPLITS):
            train, test = ({f.name: image_files(f) for f in _subfolders(named[split])} for split in SPLITS)
            files = [file for split in (train, test) for images in split.values() for file in images]
            return Copy(files, partial(_read_class_folders, named["train"], train, test, data))
    return None


def _read_class_folders(
    where: Path, train: dict[str, list[Path]], test: dict[str, list[Path]], data: PublicData
) -> Source:
    labels, class_names = data.relabel(list(train), where)
    label_of = dict(zip(train, labels, strict=True))
    if unknown := sorted(test.keys() - train.keys()):
        raise UserError(f"The test class {unknown[0]!r} has no folder in {where}. Give both the same name.")

    def read(split: dict[str, list[Path]]) -> Split:
        pixels = _decode_all(((file, str(file)) for files in split.values() for file in files), data)
        return Split(pixels, np.array([label_of[name] for name, files in split.items() for _ in files], np.int64))

    return Source(read(train), read(test), class_names)


def find_parquet(root: Path, data: PublicData) -> Copy | None:
    """Files whose name or folder starts with `train` or `test`, as the Hugging Face Hub lays them out."""
    files = _files(root, {".parquet"})
    train, test = ([file for file in files if _split_of(file) == split] for split in SPLITS)
    if not (train and test):
        return None
    for shards in (train, test):
        if len(folders := sorted({str(file.parent) for file in shards})) > 1:
            raise UserError(f"There are Parquet files in both {folders[0]} and {folders[1]}. Name one as the root.")
        if (match := _SHARD.search(shards[0].name)) and int(match[1]) != len(shards):
            raise UserError(f"{shards[0]} is one of {int(match[1])} files, but {len(shards)} are there.")

    def read() -> Source:
        (train_split, class_names), (test_split, _) = _read_parquet(train, data), _read_parquet(test, data)
        return Source(train_split, test_split, class_names)

    return Copy(train + test, read)


def _split_of(file: Path) -> str | None:
    words = re.split(r"[\W_]", file.stem.lower())
    named = [split for split in SPLITS if split in words] or [file.parent.name.lower()]
    return named[0]


def _read_parquet(files: list[Path], data: PublicData) -> tuple[Split, list[str]]:
    import pyarrow as pa
    import pyarrow.parquet as pq

    table = pq.read_table(files, partitioning=None)
    image = next((name for name in ("img", "image") if name in table.column_names), None)
    label = next((name for name in ("fine_label", "label", "labels") if name in table.column_names), None)
    if image is None or label is None:
        raise UserError(f"{files[0]} needs the columns `img` or `image` and `fine_label` or `label`.")
    encoded = (
        table[image].flatten()[table[image].type.get_field_index("bytes")]
        if pa.types.is_struct(table[image].type)
        else table[image]
    )
    if encoded.null_count or table[label].null_count:
        raise UserError(f"{files[0].parent} has rows without image bytes or without a label.")

    values = np.array(table[label].to_pylist())
    features = json.loads((table.schema.metadata or {}).get(b"huggingface", "{}")).get("info", {}).get("features", {})
    if not (names := features.get(label, {}).get("names")):
        distinct, values = np.unique(values, return_inverse=True)
        names = [str(value) for value in distinct]
    if values.min() < 0 or values.max() >= len(names):
        raise UserError(f"{files[0].parent} has labels outside 0 to {len(names) - 1}.")
    labels, class_names = data.relabel(names, files[0])
    rows = ((content, f"row {row} of the files beside {files[0]}") for row, content in enumerate(encoded.to_pylist()))
    return Split(_decode_all(rows, data), labels[values].astype(np.int64)), class_names


def _decode_all(images: Iterable[tuple[Path | bytes, str]], data: PublicData) -> np.ndarray:
    def checked() -> Iterator[np.ndarray]:
        for image, name in images:
            pixels = decode(image, data.shape[2], name=name)
            if pixels.shape != data.shape:
                sizes = [f"{shape[1]}x{shape[0]}" for shape in (pixels.shape, data.shape)]
                raise UserError(f"{name} is {sizes[0]} pixels, but the images of {data.title} are {sizes[1]}.")
            yield pixels

    return np.fromiter(checked(), np.dtype((np.uint8, data.shape)))


def _subfolders(folder: Path) -> list[Path]:
    entries = sorted(folder.iterdir()) if folder.is_dir() else []
    return [entry for entry in entries if entry.is_dir() and not entry.name.startswith(_SYSTEM_NAMES)]


def image_files(folder: Path) -> list[Path]:
    return _files(folder, set(Image.registered_extensions()) - {".pdf", ".h5", ".hdf", ".ps"})


def _files(folder: Path, suffixes: set[str]) -> list[Path]:
    """In natural order, so that files named by their official position keep it."""
    found = []
    for parent, folders, names in os.walk(folder, followlinks=True):
        folders[:] = [name for name in folders if not name.startswith(_SYSTEM_NAMES)]
        paths = (Path(parent, name) for name in names if not name.startswith(_SYSTEM_NAMES))
        found += [path for path in paths if path.suffix.lower() in suffixes]
    return sorted(found, key=lambda path: (re.sub(r"\d+", lambda run: run[0].zfill(12), str(path)), str(path)))
