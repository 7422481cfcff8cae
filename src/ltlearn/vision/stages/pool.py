"""Which unlabelled images a run learns from. Their true labels, where known, only shape the pool."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ltlearn.errors import UserError, check_choice, check_number
from ltlearn.vision.data.datamodule import LongTailedDataModule
from ltlearn.vision.data.datasets import CIFAR100LT
from ltlearn.vision.data.source import UNLABELED, Split
from ltlearn.vision.pseudo_labels import draw, pool_counts

PUBLISHED_SIZE = 5
IRRELEVANT = -2  # the true label of an image of no class


@dataclass(frozen=True)
class Pool:
    source: str
    root: str | None = None
    size: float | None = None  # as a multiple of the labelled images
    imbalance_ratio: float | None = None
    relevance: float = 1.0
    irrelevant: str = "cifar100"
    irrelevant_root: str | None = None

    def images(self, data: LongTailedDataModule) -> Split:
        available = self._available(data)
        if not len(available.labels):
            remedy = "Lower dataset.max_per_class" if self.source == "left_out" else "Name a folder of images"
            raise UserError(f"unlabeled={self.source} has no images. {remedy}, or choose another pool.")
        relevance = check_number("unlabeled.relevance", self.relevance, 0, 1)
        if self.size is None and self.imbalance_ratio is None and relevance == 1:
            return available
        multiple = PUBLISHED_SIZE if self.size is None else self.size
        total = int(
            check_number("unlabeled.size, a multiple of the labelled images,", multiple) * sum(data.class_counts)
        )
        relevant, random = round(relevance * total), np.random.default_rng(data.split_seed)
        pool = available.take(self._choose(available.labels, relevant, data, random))
        if total > relevant:
            others = self._irrelevant(data)
            others = others.take(draw(np.arange(len(others.labels)), total - relevant, random, "irrelevant images"))
            pool = pool.join(others._replace(labels=np.full(total - relevant, IRRELEVANT)))
        if not len(pool.labels):
            raise UserError(f"unlabeled.size={self.size} leaves the pool empty. The paper's is {PUBLISHED_SIZE}.")
        return pool

    def _available(self, data: LongTailedDataModule) -> Split:
        if check_choice("unlabeled.source", self.source, ("left_out", "extra", "folder")) == "left_out":
            return data.left_out()
        if self.source == "folder":
            return _read_folder(data, self.root)
        if not hasattr(data, "extra"):
            raise UserError("Only svhn_lt has an extra split. Use unlabeled=left_out or unlabeled=folder.")
        return data.extra()

    def _choose(
        self, labels: np.ndarray, count: int, data: LongTailedDataModule, random: np.random.Generator
    ) -> np.ndarray:
        if self.imbalance_ratio is None:
            return draw(np.arange(len(labels)), count, random, "images")
        if (labels == UNLABELED).any():
            raise UserError("unlabeled.imbalance_ratio needs the pool's true classes, which a folder does not give.")
        ranking = np.argsort(-np.array(data.class_counts), kind="stable")
        counts = pool_counts(data.num_classes, count, self.imbalance_ratio)
        return np.concatenate(
            [
                draw(np.flatnonzero(labels == label), wanted, random, f"images of {data.class_names[label]!r}")
                for label, wanted in zip(ranking, counts, strict=True)
            ]
        )

    def _irrelevant(self, data: LongTailedDataModule) -> Split:
        if check_choice("unlabeled.irrelevant", self.irrelevant, ("cifar100", "folder")) == "folder":
            return _read_folder(data, self.irrelevant_root)
        shape = (*data.preprocessing.size, data.preprocessing.channels)
        if isinstance(data, CIFAR100LT) or shape != CIFAR100LT.data.shape:
            raise UserError(
                "CIFAR-100 is an irrelevant source only for other 32x32 colour images. "
                "Set unlabeled.irrelevant=folder and unlabeled.irrelevant_root."
            )
        return CIFAR100LT(self.irrelevant_root).source.train


def _read_folder(data: LongTailedDataModule, root: str | None) -> Split:
    if root is None or not Path(root).is_dir():
        raise UserError(f"{root} is not a folder. Name the one that holds the unlabelled images.")
    return data.read_unlabeled(Path(root))
