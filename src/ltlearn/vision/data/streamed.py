"""What the data sets share whose images stay in their files."""

import hashlib
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import platformdirs
import torch

from ltlearn.errors import UserError, check_flag, check_integer
from ltlearn.vision.data.augment import Augmentation
from ltlearn.vision.data.checking import fingerprints
from ltlearn.vision.data.datamodule import LongTailedDataModule
from ltlearn.vision.data.feeds import Feed, Streamed
from ltlearn.vision.data.finding import as_text, image_files, listed
from ltlearn.vision.data.holdout import by_class
from ltlearn.vision.data.preprocessing import IMAGENET, Preprocessing
from ltlearn.vision.data.profiles import long_tail_counts
from ltlearn.vision.data.resized_crop import ResizedCrop
from ltlearn.vision.data.source import UNLABELED, Split

_NAMED_IN_FULL = 100


class StreamedDataModule(LongTailedDataModule):
    """The classes keep their sizes unless `imbalance_ratio` or `max_per_class` is set.

    `num_workers` threads decode the images: by default one for each core. It never changes a result.
    """

    def __init__(
        self,
        root: str | Path,
        cache_dir: str | Path | None = None,
        num_workers: int | None = None,
        skip_unreadable: bool = False,
        imbalance_ratio: float | None = None,
        augment: Augmentation | None = ResizedCrop(),  # noqa: B008 (frozen)
        **options: Any,
    ) -> None:
        super().__init__(1 if imbalance_ratio is None else imbalance_ratio, augment=augment, **options)
        self.root = Path(root).expanduser()
        self.cache_dir = Path(cache_dir or platformdirs.user_cache_dir("ltlearn")).expanduser()
        self.num_workers = None if num_workers is None else check_integer("num_workers", num_workers)
        self.skip_unreadable = check_flag("skip_unreadable", skip_unreadable)
        self.prints: dict[str, int] = {}

    def check(self, files: Sequence[str], root: Path) -> tuple[np.ndarray, np.ndarray]:
        """Each file's fingerprint, and whether it is readable. Unreadable ones are an error, unless skipped."""
        prints, problems = fingerprints(files, root, self.cache_dir, self.num_workers)
        named = listed(list(problems.values()), _NAMED_IN_FULL if len(problems) < len(files) else 3)
        if problems and len(problems) == len(files):
            raise UserError(
                f"None of the images can be read: {named}.\nCheck dataset.root, and the paths in its lists."
            )
        if problems and not self.skip_unreadable:
            raise UserError(
                f"Cannot read {len(problems):,} of {len(files):,} images: {named}.\n"
                "Replace or remove them, or go on without them with dataset.skip_unreadable=true."
            )
        self.notes += [f"Skipped as unreadable: {as_text(problem)}" for problem in problems.values()]
        self.prints.update(zip(files, prints.tolist(), strict=True))
        return prints, ~np.isin(np.arange(len(files)), list(problems))

    def ranking(self) -> Sequence[int]:
        return np.argsort(-np.bincount(self.source.train.labels), kind="stable").tolist()

    @cached_property
    def indices(self) -> dict[str, np.ndarray]:
        """A class that is smaller than the profile asks keeps what it has."""
        members, ranking = by_class(self.source.train.labels, self.num_classes), self.ranking()
        largest = min(self.max_per_class or len(self.source.train.labels), len(members[ranking[0]]))
        counts = long_tail_counts(self.num_classes, largest, self.imbalance_ratio, self.profile)
        random = np.random.RandomState(self.split_seed)
        kept = [random.permutation(members[label])[:count] for label, count in zip(ranking, counts, strict=True)]
        return {"train": np.sort(np.concatenate(kept)), "val": np.empty(0, np.int64)}

    @property
    def preprocessing(self) -> Preprocessing:
        return self.model_input or IMAGENET

    def feed(self, pixels: np.ndarray, device: torch.device) -> Feed:
        return Streamed(pixels, self.preprocessing, device, self.num_workers)

    def read_unlabeled(self, folder: Path) -> Split:
        """Every image below `folder`, but for copies of validation and test images."""
        held_out = self.fingerprints_of(self.val_split.join(self.source.test))
        files = image_files(Path(folder))
        prints, readable = self.check(files, Path(folder))
        is_copy = np.isin(prints, held_out)
        if is_copy.any():
            self.notes.append(f"{is_copy.sum():,} images in {folder} are held out for evaluation, so not used.")
        kept = np.array(files, object)[readable & ~is_copy]
        return Split(kept, np.full(len(kept), UNLABELED))

    def fingerprints_of(self, split: Split) -> np.ndarray:
        return np.array([self.prints[file] for file in split.pixels], np.uint64)

    def digest(self) -> str:
        digest = hashlib.sha256(repr(self.class_names).encode())
        for split in (self.train_split, self.val_split, self.source.test):
            digest.update(self.fingerprints_of(split).tobytes() + split.labels.tobytes())
        return digest.hexdigest()
