"""Which images below a user's root belong to which class and split."""

from dataclasses import dataclass
from pathlib import Path

from ltlearn.errors import UserError
from ltlearn.vision.data.finding import as_text, entries, files_below, image_files, listed, looks_like_image, subfolders
from ltlearn.vision.data.label_files import LABEL_FILE_SUFFIXES, read_label_file
from ltlearn.vision.data.listing import Listing, split_named
from ltlearn.vision.data.parquet import unpack_parquet

_LAYOUTS = "Give one folder per class, a CSV or list file of paths and labels, or Parquet files."


@dataclass(frozen=True)
class Layout:
    root: Path
    cache_dir: Path
    image_dir: Path | None = None
    path_column: str | None = None
    label_column: str | None = None

    def read(self) -> Listing:
        root, listing = self.root, Listing()
        if not root.exists():
            raise UserError(f"{root} does not exist. {_LAYOUTS}")
        if root.is_file():
            self._add_files(listing, [root], named=True)
        else:
            self._add_folder(listing, root)
        if not listing.files:
            raise UserError(" ".join([f"{root} holds no labelled images.", *listing.notes[:1], _LAYOUTS]))
        return listing

    def _add_folder(self, listing: Listing, root: Path) -> None:
        folders = subfolders(root)
        tables = [file for file in entries(root) if file.suffix.lower() in LABEL_FILE_SUFFIXES]
        if _is_split(folders):
            _add_splits(listing, root, folders)
        elif len(folders) > 1 and not all(map(_holds_no_class, folders)):
            _add_classes(listing, root, "train")
        if listing.files:
            return
        listing.notes.clear()
        self._add_files(listing, tables or [Path(file) for file in files_below(root) if _is_parquet(file)], named=False)
        if not listing.files and len(folders) == 1:  # the folder that unpacking an archive made, or a single class
            if subfolders(folders[0]):
                self._add_folder(listing, folders[0])
            elif not tables:
                _add_classes(listing, root, "train")
        if not listing.files and tables and (shards := [Path(file) for file in files_below(root) if _is_parquet(file)]):
            self._add_files(listing, shards, named=False)

    def _add_files(self, listing: Listing, files: list[Path], named: bool) -> None:
        """A file that the user has `named` must give labels. Others may be a README or a list without labels."""
        if files and all(_is_parquet(str(file)) for file in files):
            unpack_parquet(listing, files, self.cache_dir, self.path_column, self.label_column)
            return
        used: dict[str, Path] = {}
        for file in files:
            split = "train" if named else split_named(file.stem) or "train"
            if "submission" in file.stem.lower() and not named:
                continue
            if read_label_file(listing, file, split, self.image_dir, self.path_column, self.label_column, named):
                if used.setdefault(split, file) != file:
                    raise UserError(f"Both {used[split]} and {file} list {split} images. Name one of them as the root.")
            elif split_named(file.stem):
                listing.notes.append(f"{file} gives no labels, so it is not used.")


def _is_parquet(file: str) -> bool:
    return file.lower().endswith(".parquet")


def _holds_no_class(folder: Path) -> bool:
    """Such as `images/` and `test/` beside a CSV file."""
    return split_named(folder.name) is not None or folder.name.lower() in ("images", "imgs", "img", "data")


def _is_split(folders: list[Path]) -> bool:
    """`train` may also be a class, beside `bus`."""
    splits = {split_named(folder.name) for folder in folders if subfolders(folder)}
    return len(splits - {None}) > 1 or (bool(splits - {None}) and all(map(_holds_no_class, folders)))


def _add_splits(listing: Listing, root: Path, folders: list[Path]) -> None:
    used: dict[str, Path] = {}
    for folder in folders:
        if split := split_named(folder.name):
            while len(inner := entries(folder)) == 1 and inner[0].name == folder.name and subfolders(inner[0]):
                folder = inner[0]  # train/train/
            if used.setdefault(split, folder) != folder:
                raise UserError(f"Both {used[split]} and {folder} hold {split} images. Merge them or move one away.")
            _add_classes(listing, folder, split)
        elif images := image_files(folder):
            listing.notes.append(f"{folder} is not train, val or test, so its {len(images):,} images are not used.")
    _note_loose(listing, root)


def _add_classes(listing: Listing, parent: Path, split: str) -> None:
    others: list[str] = []
    empty = []
    for folder in subfolders(parent):
        images, name = image_files(folder, others.append), as_text(folder.name).strip()
        for file in images:
            listing.add(file, name, split)
        if not images:
            empty.append(folder)
    if others:
        listing.notes.append(f"Not images, so not used: {listed(others)}.")
    if empty:
        listing.notes.append(f"Folders without images: {listed(empty)}.")
    _note_loose(listing, parent)


def _note_loose(listing: Listing, folder: Path) -> None:
    if loose := [entry for entry in entries(folder) if not entry.is_dir() and looks_like_image(str(entry))]:
        listing.notes.append(f"In no class's folder, so not used: {listed(loose)}.")
