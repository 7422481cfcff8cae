"""Finding images in folders as people keep them."""

import os
import re
import unicodedata
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from ltlearn.errors import first_of
from ltlearn.vision.data.decoding import is_image

# Also formats that may not be readable here, so that such a photo is named rather than passed over.
IMAGE_SUFFIXES = (
    *(".jpg", ".jpeg", ".jpe", ".jfif", ".mpo", ".png", ".webp", ".bmp", ".gif", ".tif", ".tiff", ".tga", ".avif"),
    *(".ppm", ".pgm", ".pbm", ".pnm", ".jp2", ".j2k", ".heic", ".heif", ".jxl"),
)
_SYSTEM_NAMES = (".", "__macosx", "@eadir", "$recycle.bin", "thumbs.db", "desktop.ini", "icon\r", "__pycache__")


def natural_key(text: str) -> tuple[str, str]:
    """`2` before `10`, so that files named by their position keep it."""
    return re.sub(r"\d+", lambda run: run[0].zfill(12), text), text


def printable(path: str) -> str:
    """File names from old archives are not UTF-8."""
    return path.encode(errors="surrogateescape").decode(errors="backslashreplace")


def as_text(name: str) -> str:
    """One spelling for a name from any file system: macOS takes accents apart."""
    return unicodedata.normalize("NFC", printable(name))


def listed(names: Sequence[object], most: int = 5) -> str:
    return first_of([as_text(str(name)) for name in names], most)


def entries(folder: Path) -> list[Path]:
    found = folder.iterdir() if folder.is_dir() else []
    return sorted((entry for entry in found if not _is_system(entry.name)), key=lambda entry: natural_key(entry.name))


def subfolders(folder: Path) -> list[Path]:
    return [entry for entry in entries(folder) if entry.is_dir()]


def files_below(folder: Path) -> list[str]:
    return sorted(_walk(str(folder), frozenset()), key=natural_key)


def image_files(folder: Path, on_other: Callable[[str], None] = lambda file: None) -> list[str]:
    """Every image below `folder`. Other files, but for the system's own, are passed to `on_other`."""
    images: list[str] = []
    for file in files_below(folder):
        (images.append if looks_like_image(file) else on_other)(file)
    return images


def looks_like_image(file: str) -> bool:
    return file.lower().endswith(IMAGE_SUFFIXES) or (Path(file).is_file() and is_image(file))


def _is_system(name: str) -> bool:
    return name.lower().startswith(_SYSTEM_NAMES)


def _walk(folder: str, above: frozenset[str]) -> Iterator[str]:
    """Follows links, but not in circles. Unlike `os.walk`, it fails on a folder that it may not read."""
    if (real := os.path.realpath(folder)) not in above:
        with os.scandir(folder) as scan:
            found = [entry for entry in scan if not _is_system(entry.name)]
        for entry in found:
            yield from _walk(entry.path, above | {real}) if entry.is_dir() else [entry.path]
