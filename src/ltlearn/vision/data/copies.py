"""Copies of a public data set in general formats: class folders and Hugging Face Parquet."""

from collections.abc import Iterable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from ltlearn.errors import UserError
from ltlearn.vision.data.catalog import Copy, PublicData
from ltlearn.vision.data.decoding import decode
from ltlearn.vision.data.finding import files_below, image_files, subfolders
from ltlearn.vision.data.parquet import Shard, check_shards, split_of
from ltlearn.vision.data.source import Source, Split

SPLITS = ("train", "test")


def find_class_folders(root: Path, data: PublicData) -> Copy | None:
    """`train/<class>/` and `test/<class>/`, in `root` or in the folder that unpacking made there."""
    for parent in [root, *subfolders(root)]:
        named = {folder.name.lower(): folder for folder in subfolders(parent)}
        if all(split in named and subfolders(named[split]) for split in SPLITS):
            train, test = ({f.name: image_files(f) for f in subfolders(named[split])} for split in SPLITS)
            files = [Path(file) for split in (train, test) for images in split.values() for file in images]
            return Copy(files, partial(_read_class_folders, named["train"], train, test, data))
    return None


def _read_class_folders(
    where: Path, train: dict[str, list[str]], test: dict[str, list[str]], data: PublicData
) -> Source:
    labels, class_names = data.relabel(list(train), where)
    label_of = dict(zip(train, labels, strict=True))
    if unknown := sorted(test.keys() - train.keys()):
        raise UserError(f"The test class {unknown[0]!r} has no folder in {where}. Give both the same name.")

    def read(split: dict[str, list[str]]) -> Split:
        pixels = _decode_all(((file, file) for files in split.values() for file in files), data)
        return Split(pixels, np.array([label_of[name] for name, files in split.items() for _ in files], np.int64))

    return Source(read(train), read(test), class_names)


def find_parquet(root: Path, data: PublicData) -> Copy | None:
    """Files whose name or folder says `train` or `test`, as the Hugging Face Hub lays them out."""
    files = [Path(file) for file in (files_below(root) if root.is_dir() else ()) if file.lower().endswith(".parquet")]
    train, test = ([file for file in files if split_of(file) == split] for split in SPLITS)
    if not (train and test):
        return None
    for shards in (train, test):
        check_shards(shards)

    def read() -> Source:
        (train_split, class_names), (test_split, _) = _read_parquet(train, data), _read_parquet(test, data)
        return Source(train_split, test_split, class_names)

    return Copy(train + test, read)


def _read_parquet(files: list[Path], data: PublicData) -> tuple[Split, list[str]]:
    shards = [Shard(file) for file in files]
    rows = [row for shard in shards for row in shard.rows()]
    images = [(image, f"row {row} of the files beside {files[0]}") for row, (image, _) in enumerate(rows)]
    if not all(isinstance(image, bytes) and label is not None for image, label in rows):
        raise UserError(f"{files[0].parent} has rows without image bytes or without a known label.")
    names = shards[0].class_names or sorted({str(label) for _, label in rows})
    labels, class_names = data.relabel(names, files[0])
    label_of = dict(zip(names, labels, strict=True))
    return Split(_decode_all(images, data), np.array([label_of[str(name)] for _, name in rows], np.int64)), class_names


def _decode_all(images: Iterable[tuple[Any, str]], data: PublicData) -> np.ndarray:
    def checked() -> Iterator[np.ndarray]:
        for image, name in images:
            pixels = decode(image, data.shape[2], name=name)
            if pixels.shape != data.shape:
                sizes = [f"{shape[1]}x{shape[0]}" for shape in (pixels.shape, data.shape)]
                raise UserError(f"{name} is {sizes[0]} pixels, but the images of {data.title} are {sizes[1]}.")
            yield pixels

    return np.fromiter(checked(), np.dtype((np.uint8, data.shape)))
