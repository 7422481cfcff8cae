"""The named long-tailed data sets."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from torchvision.datasets import CIFAR10, CIFAR100, SVHN, FashionMNIST

from ltlearn.download import download
from ltlearn.errors import UserError, check_flag
from ltlearn.vision.data.augment import CropFlip
from ltlearn.vision.data.catalog import PublicData
from ltlearn.vision.data.datamodule import LongTailedDataModule
from ltlearn.vision.data.loading import DAMAGE, default_root, load_source
from ltlearn.vision.data.official import find_cifar, find_idx, find_svhn, find_svhn_extra, read_svhn_split
from ltlearn.vision.data.source import Source, Split

DIGITS = [str(digit) for digit in range(10)]


class PublicDataModule(LongTailedDataModule):
    """`root` holds the official files, class folders or Hugging Face Parquet. An empty one gets the download."""

    data: PublicData

    def __init__(
        self, root: str | Path | None = None, cache_dir: str | Path | None = None, download: bool = True, **split: Any
    ) -> None:
        super().__init__(**split)
        self.root = default_root(self.data) if root is None else Path(root).expanduser()
        self.cache_dir = None if cache_dir is None else Path(cache_dir).expanduser()
        self.download = check_flag("download", download)

    def load_source(self) -> Source:
        return load_source(self.data, self.root, self.cache_dir, self.download)


class CIFAR10LT(PublicDataModule):
    mean, std = (0.4914, 0.4822, 0.4465), (0.2023, 0.1994, 0.2010)
    data = PublicData(
        title="CIFAR-10",
        folder="cifar10",
        shape=(32, 32, 3),
        num_classes=10,
        sizes=(50_000, 10_000),
        downloads=[(CIFAR10.url, CIFAR10.tgz_md5)],
        find_official=find_cifar,
        class_names=("airplane", "automobile", "bird", "cat", "deer", "dog", "frog", "horse", "ship", "truck"),
    )


class CIFAR100LT(PublicDataModule):
    mean, std = CIFAR10LT.mean, CIFAR10LT.std  # the papers use CIFAR-10's
    data = PublicData(
        title="CIFAR-100",
        folder="cifar100",
        shape=(32, 32, 3),
        num_classes=100,
        sizes=(50_000, 10_000),
        downloads=[(CIFAR100.url, CIFAR100.tgz_md5)],
        find_official=find_cifar,
    )


class SVHNLT(PublicDataModule):
    mean, std = (0.5, 0.5, 0.5), (0.5, 0.5, 0.5)
    data = PublicData(
        title="SVHN",
        folder="svhn",
        shape=(32, 32, 3),
        num_classes=10,
        sizes=(73_257, 26_032),
        downloads=[(SVHN.split_list[split][0], SVHN.split_list[split][2]) for split in ("train", "test")],
        find_official=find_svhn,
        class_names=DIGITS,
    )

    def __init__(self, root: str | Path | None = None, max_per_class: int | None = 1000, **options: Any) -> None:
        super().__init__(root, max_per_class=max_per_class, **options)

    def ranking(self) -> Sequence[int]:
        return [*range(1, 10), 0]  # as in Yang and Xu's code

    def extra(self) -> Split:
        """The 531,131 images of the official `extra` split, with their labels."""
        _ = self.source  # first, since only an empty root gets its download
        url, name, checksum = SVHN.split_list["extra"]
        file = find_svhn_extra(self.root) or self.root / name
        try:
            if self.download and not file.exists():
                download(url, file, checksum)
            return read_svhn_split(file)
        except DAMAGE as error:
            raise UserError(f"Cannot get SVHN's extra images ({error}). Put a whole {name} in {self.root}.") from error


class FashionMNISTLT(PublicDataModule):
    mean, std = (0.2860,), (0.3530,)
    data = PublicData(
        title="Fashion-MNIST",
        folder="fashion_mnist",
        shape=(28, 28, 1),
        num_classes=10,
        sizes=(60_000, 10_000),
        downloads=[(FashionMNIST.mirrors[0] + name, checksum) for name, checksum in FashionMNIST.resources],
        find_official=find_idx,
        class_names=FashionMNIST.classes,
    )


class DigitsLT(LongTailedDataModule):
    """scikit-learn's 8x8 digits (Alpaydin and Kaynak). The last 50 images of each class are the test set."""

    mean, std = (0.3,), (0.38,)

    def __init__(self, imbalance_ratio: float = 10, **options: Any) -> None:
        options.setdefault("augment", CropFlip(padding=1, flip=False))
        super().__init__(imbalance_ratio, **options)

    def load_source(self) -> Source:
        from sklearn.datasets import load_digits

        digits = load_digits()
        pixels = np.rint(digits.images[..., None] * 255 / 16).astype(np.uint8)
        whole = Split(pixels, digits.target.astype(np.int64))
        by_class = [np.flatnonzero(whole.labels == label) for label in range(10)]
        train = np.concatenate([positions[:120] for positions in by_class])
        test = np.concatenate([positions[-50:] for positions in by_class])
        return Source(whole.take(train), whole.take(test), DIGITS)
