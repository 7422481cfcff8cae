"""A long-tailed split of images. Unless a subclass streams them, they are held in memory."""

import copy
import hashlib
import itertools
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from statistics import fmean
from typing import Any, Self

import numpy as np
import pytorch_lightning as pl
import torch

from ltlearn.errors import UserError, check_choice, check_flag, check_integer
from ltlearn.vision.data.augment import Augmentation, CropFlip
from ltlearn.vision.data.batches import OrderedBatches, TrainBatches
from ltlearn.vision.data.decoding import decode_for
from ltlearn.vision.data.distribution import describe_distribution
from ltlearn.vision.data.feeds import Features, Feed, InMemory
from ltlearn.vision.data.finding import image_files
from ltlearn.vision.data.preprocessing import Preprocessing
from ltlearn.vision.data.profiles import PROFILES, check_ratio, long_tail_counts, shuffled_by_class
from ltlearn.vision.data.samplers import ShuffleSampler
from ltlearn.vision.data.source import UNLABELED, Source, Split


class LongTailedDataModule(pl.LightningDataModule):
    """Subclasses give `mean`, `std` and `load_source`. The data loads on first use.

    `max_per_class` defaults to all that the largest class has. `val_per_class` images of each class are held
    out for validation, from those that the split leaves out. `split_seed` picks the images; `seed` orders
    and augments them. `model_input` is what the backbone expects, such as `TimmBackbone.expected_input(name)`.
    """

    mean: Sequence[float]
    std: Sequence[float]
    pseudo_labeled = 0  # how many of the last training images have a pseudo-label

    def __init__(
        self,
        imbalance_ratio: float = 100,
        profile: str = "exp",
        max_per_class: int | None = None,
        val_per_class: int = 0,
        split_seed: int = 0,
        augment: Augmentation | None = CropFlip(),  # noqa: B008 (frozen)
        batch_size: int = 128,
        drop_last: bool = False,
        seed: int = 0,
        model_input: Preprocessing | None = None,
    ) -> None:
        super().__init__()
        self.imbalance_ratio = check_ratio(imbalance_ratio)
        self.profile = check_choice("profile", profile, PROFILES)
        self.max_per_class = None if max_per_class is None else check_integer("max_per_class", max_per_class, 1)
        self.val_per_class = check_integer("val_per_class", val_per_class)
        self.split_seed = check_integer("split_seed", split_seed)
        self.augment = augment
        self.batch_size = check_integer("batch_size", batch_size, 1)
        self.drop_last = check_flag("drop_last", drop_last)
        self.seed = check_integer("seed", seed)
        self.model_input = model_input
        self.notes: list[str] = []  # what the user should know about the data, found while it loads

    def load_source(self) -> Source:
        raise NotImplementedError

    def ranking(self) -> Sequence[int]:
        """The labels from the largest class to the smallest."""
        return range(self.num_classes)

    @cached_property
    def source(self) -> Source:
        return self.load_source()

    @cached_property
    def indices(self) -> dict[str, np.ndarray]:
        """The `train` and `val` images' positions in the source's training set."""
        ranking, held_out = self.ranking(), self.val_per_class
        positions = shuffled_by_class(self.source.train.labels, ranking, self.split_seed)
        largest = self.max_per_class or max(1, len(positions[0]) - held_out)
        counts = long_tail_counts(self.num_classes, largest, self.imbalance_ratio, self.profile)
        for label, available, count in zip(ranking, positions, counts, strict=True):
            if len(available) < count + held_out:
                raise UserError(
                    f"The class {self.class_names[label]!r} has {len(available)} images, but the split needs "
                    f"{count + held_out}. Lower max_per_class{' or val_per_class' if held_out else ''}."
                )
        return {
            "train": np.concatenate([each[:count] for each, count in zip(positions, counts, strict=True)]),
            "val": np.concatenate([each[len(each) - held_out :] for each in positions]),
        }

    @cached_property
    def train_split(self) -> Split:
        return self.source.train.take(self.indices["train"])

    @cached_property
    def val_split(self) -> Split:
        return self.source.train.take(self.indices["val"]) if self.source.val is None else self.source.val

    @property
    def has_validation(self) -> bool:
        return len(self.val_split.labels) > 0

    def left_out(self) -> Split:
        """The source's training images that are in neither the long-tailed split nor the validation set."""
        used = np.concatenate(list(self.indices.values()))
        return self.source.train.take(np.setdiff1d(np.arange(len(self.source.train.labels)), used))

    def read_unlabeled(self, folder: Path) -> Split:
        """Every image below `folder`, in the form of this data set's."""
        size, channels = self.preprocessing.size, self.preprocessing.channels
        images = (decode_for(file, self.preprocessing) for file in image_files(Path(folder)))
        pixels = np.fromiter(images, np.dtype((np.uint8, (*size, channels))))
        return Split(pixels, np.full(len(pixels), UNLABELED))

    def variant(self, pseudo_labeled: Split | None = None, **settings: Any) -> Self:
        """The same split with other `settings` (augment, batch_size, drop_last, seed), or more training images."""
        _ = self.train_split  # loaded once for both
        other = copy.copy(self)
        vars(other).update(settings, trainer=None)
        if pseudo_labeled is not None:
            other.train_split = self.train_split.join(pseudo_labeled)
            other.pseudo_labeled += len(pseudo_labeled.labels)
        return other

    @property
    def class_names(self) -> list[str]:
        return self.source.class_names

    @property
    def num_classes(self) -> int:
        return len(self.class_names)

    @property
    def class_counts(self) -> list[int]:
        """Training images per class, indexed by label."""
        return np.bincount(self.train_split.labels, minlength=self.num_classes).tolist()

    @property
    def labeled_counts(self) -> list[int]:
        """`class_counts` without the pseudo-labelled images."""
        labels = self.train_split.labels
        return np.bincount(labels[: len(labels) - self.pseudo_labeled], minlength=self.num_classes).tolist()

    @property
    def preprocessing(self) -> Preprocessing:
        """The images keep their size, since a backbone that needs another scales them itself."""
        height, width, channels = self.train_split.pixels.shape[1:]
        if (wanted := self.model_input) is None:
            return Preprocessing((height, width), self.mean, self.std)
        mean, std = (each if len(each) == channels else [fmean(each)] * channels for each in (wanted.mean, wanted.std))
        return Preprocessing((height, width), mean, std)

    def describe(self) -> str:
        return "\n".join([describe_distribution(self.class_names, self.class_counts), *self.notes])

    def digest(self) -> str:
        """Equal for the same images and labels, wherever they were read from."""
        digest = hashlib.sha256()
        for split in (self.train_split, self.val_split, self.source.test):
            for array in split:
                digest.update(np.ascontiguousarray(array).data)
        return digest.hexdigest()

    def setup(self, stage: str = "fit") -> None:
        if self.drop_last and (size := len(self.train_split.labels)) < self.batch_size:
            raise UserError(
                f"This recipe drops partial batches, and the {size} training images do not fill one of "
                f"{self.batch_size}. Set recipe.batch_size to at most {size}."
            )
        self.check_ranks(self.trainer.world_size if self.trainer else 1)

    def check_ranks(self, ranks: int) -> None:
        if self.batch_size % ranks:
            raise UserError(f"A batch of {self.batch_size} cannot be shared by {ranks} devices. Set recipe.batch_size.")

    def train_dataloader(self) -> TrainBatches:
        """The module being trained picks the samplers. Outside a Trainer each pass is a new, shuffled epoch."""
        self.setup()
        trainer = self.trainer
        module = trainer and trainer.lightning_module
        labeled = len(self.train_split.labels) - self.pseudo_labeled
        images = self.in_order(self.train_split)
        encode_once = getattr(module, "encode_once", None)
        return TrainBatches(
            Features(encode_once(images)) if encode_once else images.feed,
            images.labels,
            self.augment,
            self.batch_size,
            self.drop_last,
            self.seed,
            next_epoch=(lambda: trainer.current_epoch) if trainer else itertools.count().__next__,
            samplers=getattr(module, "samplers", lambda epoch: [ShuffleSampler]),
            pseudo_from=labeled if getattr(module, "takes_marked_batches", False) else None,
            rank=trainer.global_rank if trainer else 0,
            ranks=trainer.world_size if trainer else 1,
        )

    def val_dataloader(self) -> Any:
        """Empty unless there is a validation split: the test split never stands in for it."""
        return self.in_order(self.val_split) if self.has_validation else []

    def test_dataloader(self) -> OrderedBatches:
        return self.in_order(self.source.test)

    def in_order(self, split: Split) -> OrderedBatches:
        """Any split's images as they are evaluated: `in_order(train_split)` for class means, say."""
        device = self.trainer.strategy.root_device if self.trainer else torch.device("cpu")
        return OrderedBatches(self.feed(split.pixels, device), torch.tensor(split.labels, device=device))

    def feed(self, pixels: np.ndarray, device: torch.device) -> Feed:
        return InMemory(torch.tensor(pixels, device=device).contiguous(), self.preprocessing)
