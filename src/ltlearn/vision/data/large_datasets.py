"""The large long-tailed benchmarks, from their official list files and the user's own copy of the images."""

from collections.abc import Mapping
from pathlib import Path, PurePosixPath
from typing import Any

import numpy as np

from ltlearn.errors import UserError
from ltlearn.vision.data.source import Source, Split
from ltlearn.vision.data.streamed import StreamedDataModule


class ListedDataModule(StreamedDataModule):
    """The lists' paths start from `root`. The lists are in `lists`, by default `root` too, or one folder below."""

    title: str
    list_names: Mapping[str, str]
    sizes: Mapping[str, int]

    def __init__(self, root: str | Path, lists: str | Path | None = None, **options: Any) -> None:
        super().__init__(root, **options)
        self.lists = self.root if lists is None else Path(lists).expanduser()
        if self.val_per_class:
            raise UserError(f"{self.title} has official splits. Leave val_per_class at 0.")

    def load_source(self) -> Source:
        lists = {split: self._read(self._find(name)) for split, name in self.list_names.items()}
        if (sizes := {split: len(each.labels) for split, each in lists.items()}) != self.sizes:
            self.notes.append(f"These lists have {sizes} images; the official ones of {self.title} have {self.sizes}.")
        _, readable = self.check([file for each in lists.values() for file in each.pixels], self.root)
        parts = np.split(readable, np.cumsum(list(sizes.values()))[:-1])
        splits = {split: each.take(part) for (split, each), part in zip(lists.items(), parts, strict=True)}
        labels, first = np.unique(splits["train"].labels, return_index=True)
        highest = max(each.labels.max(initial=1) for each in splits.values())
        if len(labels) <= highest or not len(splits["test"].labels):
            raise UserError(f"{self.title} needs test images, and training images for each label from 0 to {highest}.")
        names = [Path(file).parent.name for file in splits["train"].pixels[first]]
        names = names if len(set(names)) == len(names) else [str(label) for label in labels]
        return Source(splits["train"], splits["test"], names, splits.get("val"))

    def _find(self, name: str) -> Path:
        for file in (self.lists / name, *sorted(self.lists.glob(f"*/{name}"))):
            if file.is_file():
                return file
        raise UserError(
            f"{self.title} cannot be downloaded, and {name} is not in {self.lists}.\nPoint dataset.root at the images, "
            f"and put {', '.join(self.list_names.values())} there or in dataset.lists (they are in the data folder of "
            "github.com/facebookresearch/classifier-balancing)."
        )

    def _read(self, file: Path) -> Split:
        paths, labels = [], []
        for number, line in enumerate(file.read_text("utf-8-sig", "replace").splitlines(), 1):
            if words := line.strip().rsplit(maxsplit=1):
                if len(words) < 2 or not words[1].isdecimal():
                    raise UserError(f"{file}, line {number}, is not a path and a class number. Fetch the list again.")
                paths.append(words[0])
                labels.append(int(words[1]))
        # The publishers' validation images come in one folder, without the class folders that the lists name.
        if paths and not (self.root / paths[0]).exists() and (self.root / _flat(paths[0])).exists():
            paths = list(map(_flat, paths))
        return Split(np.array([f"{self.root}/{path}" for path in paths], object), np.array(labels, np.int64))


def _flat(path: str) -> str:
    return str(PurePosixPath(path).parent.parent / PurePosixPath(path).name)


class ImageNetLT(ListedDataModule):
    """Liu et al. (CVPR 2019), from ImageNet (Russakovsky et al. 2015)."""

    title = "ImageNet-LT"
    list_names: Mapping[str, str] = {split: f"ImageNet_LT_{split}.txt" for split in ("train", "val", "test")}
    sizes: Mapping[str, int] = {"train": 115_846, "val": 20_000, "test": 50_000}


class PlacesLT(ListedDataModule):
    """Liu et al. (CVPR 2019), from Places365 (Zhou et al. 2017)."""

    title = "Places-LT"
    list_names: Mapping[str, str] = {split: f"Places_LT_{split}.txt" for split in ("train", "val", "test")}
    sizes: Mapping[str, int] = {"train": 62_500, "val": 7_300, "test": 36_500}


class INaturalist2018(ListedDataModule):
    """Van Horn et al. (CVPR 2018). Papers report its validation list, so here that is the test and chooses nothing."""

    title = "iNaturalist 2018"
    list_names: Mapping[str, str] = {"train": "iNaturalist18_train.txt", "test": "iNaturalist18_val.txt"}
    sizes: Mapping[str, int] = {"train": 437_513, "test": 24_426}
