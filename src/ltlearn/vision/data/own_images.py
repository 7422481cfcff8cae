"""`dataset=images`: a user's own labelled images."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from ltlearn.errors import UserError, check_number
from ltlearn.vision.data.augment import Augmentation
from ltlearn.vision.data.finding import listed, natural_key
from ltlearn.vision.data.holdout import disputed_prints, hold_out
from ltlearn.vision.data.layouts import Layout
from ltlearn.vision.data.resized_crop import ResizedCrop
from ltlearn.vision.data.source import Source, Split
from ltlearn.vision.data.streamed import StreamedDataModule


class OwnImages(StreamedDataModule):
    """`root` holds class folders (perhaps below train, val and test), label files, or Hugging Face Parquet.

    Without a test split, a validation split serves as one; without either, `test_fraction` of each class does.
    """

    def __init__(
        self,
        root: str | Path,
        test_fraction: float = 0.2,
        image_dir: str | Path | None = None,
        path_column: str | None = None,
        label_column: str | None = None,
        augment: Augmentation | None = ResizedCrop(min_area=0.35),  # noqa: B008 (frozen)
        **options: Any,
    ) -> None:
        super().__init__(root, augment=augment, **options)
        self.test_fraction = check_number("test_fraction", test_fraction, 0.001, 0.9)
        folder = None if image_dir is None else Path(image_dir).expanduser()
        self.layout = Layout(self.root, self.cache_dir, folder, path_column, label_column)

    def load_source(self) -> Source:
        files, names, splits, prints = self.readable_images()
        class_names = self._classes(names[splits == "train"])
        labels = label_by_name(names, class_names, files, "has no training images")
        order = np.lexsort((prints, labels))  # the same for every layout of the same images
        images, splits, prints = Split(files, labels).take(order), splits[order], prints[order]

        def set_aside(split: str, wanted: Callable[[int], int]) -> None:
            train = np.flatnonzero(splits == "train")
            splits[train[hold_out(images.labels[train], prints[train], wanted, self.split_seed)]] = split

        if (disputed := np.isin(prints, disputed_prints(images.labels, prints))).any():
            alike = images.pixels[disputed][np.argsort(prints[disputed], kind="stable")]
            self.notes.append(f"The same image stands in several classes: {listed(alike.tolist(), 6)}.")
        if "val" in splits and "test" not in splits:
            self.notes.append("There is no test split, so the validation split is the test, and chooses nothing.")
            splits[splits == "val"] = "test"
        if "test" not in splits:
            set_aside("test", lambda count: max(1, round(self.test_fraction * count)))
        for split, earlier in (("val", ["train"]), ("test", ["train", "val"])):
            if (seen := (splits == split) & np.isin(prints, prints[np.isin(splits, earlier)])).any():
                copies = listed(images.pixels[seen].tolist())
                self.notes.append(
                    f"Left out of the {split} split, as copies of {' or '.join(earlier)} images: {copies}."
                )
                splits[seen] = "copy"
        if "test" not in splits:
            raise UserError(
                f"No image in {self.root} is left to test on: each is its class's last, or a copy of a training "
                "image. Add more images."
            )
        if self.val_per_class and "val" not in splits:
            set_aside("val", lambda count: min(self.val_per_class, count // 2))
        train, val, test = (images.take(np.flatnonzero(splits == split)) for split in ("train", "val", "test"))
        if len(untested := np.setdiff1d(train.labels, test.labels)):
            self.notes.append(f"No test image, so in no figure: {listed([class_names[each] for each in untested])}.")
        return Source(train, test, class_names, val)

    def readable_images(self) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
        """Each image's file, class name, split and fingerprint."""
        listing = self.layout.read()
        self.notes += listing.notes
        prints, readable = self.check(listing.files, self.root)
        files, names, splits = (
            np.array(each, object)[readable] for each in (listing.files, listing.names, listing.splits)
        )
        return files, names, splits, prints[readable]

    def _classes(self, names: np.ndarray) -> list[str]:
        classes = sorted(set(names), key=natural_key)
        if len(classes) < 2:
            found = f"only the class {classes[0]!r}" if classes else "no training images"
            raise UserError(f"{self.root} has {found}. Give it two or more classes, such as one folder each.")
        spellings: dict[str, str] = {}
        if twins := [name for name in classes if len(name) > 1 and spellings.setdefault(name.casefold(), name) != name]:
            first = spellings[twins[0].casefold()]
            raise UserError(f"The classes {first!r} and {twins[0]!r} differ only in case. Merge them or rename one.")
        return classes


def label_by_name(names: np.ndarray, class_names: Sequence[str], files: np.ndarray, otherwise: str) -> np.ndarray:
    """`test/Cat` belongs to `train/cat`."""
    label_of = {name.casefold(): label for label, name in enumerate(class_names)}
    label_of |= {name: label for label, name in enumerate(class_names)}
    labels = np.array([label_of.get(name, label_of.get(name.casefold(), -1)) for name in names], np.int64)
    if len(unknown := np.flatnonzero(labels < 0)):
        raise UserError(
            f"The class {names[unknown[0]]!r} of {listed(files[unknown[:1]].tolist())} {otherwise}. "
            f"Remove it, or rename it to one of {listed(class_names, 12)}."
        )
    return labels
