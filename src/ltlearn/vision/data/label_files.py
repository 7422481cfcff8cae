"""Text files that list images and their labels: CSV and its relatives, or `path label` lines."""

import csv
import functools
import os
import re
import unicodedata
from collections.abc import Callable, Sequence
from pathlib import Path

from ltlearn.encoding import encoding_of
from ltlearn.errors import UserError
from ltlearn.vision.data.finding import IMAGE_SUFFIXES, as_text, listed
from ltlearn.vision.data.listing import Listing, split_named

LABEL_FILE_SUFFIXES = (".csv", ".tsv", ".txt", ".lst")
MAX_BYTES = 2**29
# In order of preference, without case, spaces and underscores.
PATH_NAMES = ("path", "filepath", "imagepath", "file", "filename", "image", "img", "imagename", "imageid", "id")
LABEL_NAMES = ("finelabel", "label", "labels", "class", "classname", "category", "target", "species")
_SPLIT_NAMES = ("split", "set", "subset", "partition")
_SEARCHED_ROWS = 50
_PATH_THEN_LABEL = re.compile(rf"(.+(?:{'|'.join(map(re.escape, IMAGE_SUFFIXES))}))\s+([^,;|].*)", re.IGNORECASE)
Row = tuple[int, list[str]]  # with its line's number


def read_label_file(
    listing: Listing,
    file: Path,
    split: str,
    image_dir: Path | None = None,
    path_column: str | None = None,
    label_column: str | None = None,
    required: bool = True,
) -> bool:
    """Add the file's rows to `listing`. False if it lists no labelled images and is not `required` to."""
    header, rows = _table(file, path_column)
    if not rows or len(header or rows[0][1]) < 2:
        if required:
            raise UserError(
                f"{file} lists no images with labels. Write a path and a label on each line, "
                "or name the columns with dataset.path_column and dataset.label_column."
            )
        return False
    width = len(header or rows[0][1])
    at_path, at_label, at_split = _columns(file, header, rows[0][1], path_column, label_column)
    bases = [image_dir] if image_dir else [file.parent / name for name in ("", file.stem, split, "images")]
    locate = _locator(bases, rows[0][1][at_path])
    for line, cells in rows:
        if len(cells) > width:
            raise UserError(f"{file}, line {line}, has {len(cells)} fields, not {width}. Quote text with separators.")
        cells += [""] * (width - len(cells))
        own_split = split if at_split is None else split_named(cells[at_split])
        for what, value in (("path", cells[at_path]), ("label", cells[at_label]), ("train, val or test", own_split)):
            if not value:
                raise UserError(f"{file}, line {line}, gives no {what}. Complete or remove that line.")
        listing.add(locate(cells[at_path]), as_text(cells[at_label]), own_split or split)
    return True


def read_lines(file: Path) -> list[str]:
    if file.stat().st_size > MAX_BYTES:
        raise UserError(f"{file} is larger than {MAX_BYTES >> 20} MB, too large for a list.")
    content = file.read_bytes()
    text = content.decode(encoding) if (encoding := encoding_of(content)) else ""
    return re.split(r"\r\n|\r|\n", text.removeprefix("\ufeff"))


def find_column(header: Sequence[str], given: str | None, usual: Sequence[str], where: Path) -> int | None:
    keys = list(map(_key, header))
    wanted = next((key for key in (usual if given is None else [_key(str(given))]) if key in keys), None)
    if wanted is None and given is not None:
        raise UserError(f"{where} has no column {given!r}. Its columns are {listed(header, 12) or 'not named'}.")
    if wanted and keys.count(wanted) > 1:
        raise UserError(f"{where} has several columns named {header[keys.index(wanted)]!r}. Rename all but one.")
    return keys.index(wanted) if wanted else None


def _key(name: str) -> str:
    return re.sub(r"[\W_]", "", as_text(name).casefold())


def _is_file_name(cell: str) -> bool:
    return cell.lower().endswith(IMAGE_SUFFIXES)


def _table(file: Path, path_column: str | None) -> tuple[list[str], list[Row]]:
    """The header, if there is one, and the rows below it. Of the readings, the one with most columns wins."""
    lines = read_lines(file)
    names = PATH_NAMES if path_column is None else [_key(str(path_column))]
    try:
        readings = {delimiter: _below_titles(_rows(lines[:_SEARCHED_ROWS], delimiter), names) for delimiter in "\t;,| "}
        delimiter = max(readings, key=lambda each: _agreement(*readings[each]))
        return _below_titles(_rows(lines, delimiter), names)
    except csv.Error as error:
        raise UserError(f"{file} cannot be read as a table ({error}). Check its quotes.") from error


def _rows(lines: Sequence[str], delimiter: str) -> list[Row]:
    if delimiter == " ":
        split: list[Row] = [(number, _split_at_space(line.strip())) for number, line in enumerate(lines, 1)]
    else:
        reader = csv.reader((f"{line}\n" for line in lines), delimiter=delimiter, skipinitialspace=True)
        split = [(reader.line_num, cells) for cells in reader]
    rows = []
    for number, cells in split:
        cells = [cell.strip().strip("\u200b\ufeff\x1a\0") for cell in cells]
        while cells and not cells[-1]:
            cells.pop()
        if cells:
            rows.append((number, cells))
    return rows


def _split_at_space(line: str) -> list[str]:
    """Both the path and the label may hold spaces."""
    match = _PATH_THEN_LABEL.fullmatch(line)
    return list(match.groups()) if match else [line] if _is_file_name(line) else line.rsplit(maxsplit=1)


def _below_titles(rows: list[Row], path_names: Sequence[str]) -> tuple[list[str], list[Row]]:
    for position, (_, cells) in enumerate(rows[:_SEARCHED_ROWS]):
        if any(map(_is_file_name, cells)):
            above = rows[position - 1][1] if position else []
            return above if len(above) >= len(cells) else [], rows[position:]
        if len(cells) > 1 and any(_key(cell) in path_names for cell in cells):
            return cells, rows[position + 1 :]
    return [], []


def _agreement(header: list[str], rows: list[Row]) -> tuple[int, bool]:
    width = len(header or (rows[0][1] if rows else []))
    return sum(len(cells) == width > 1 for _, cells in rows), bool(header)


def _columns(
    file: Path, header: list[str], first: list[str], path_column: str | None, label_column: str | None
) -> tuple[int, int, int | None]:
    named = [place for place, cell in enumerate(first) if _is_file_name(cell)]
    at_path = (
        named[0] if len(named) == 1 and path_column is None else find_column(header, path_column, PATH_NAMES, file)
    )
    at_split = find_column(header, None, _SPLIT_NAMES, file)
    if at_split is not None and not any(map(split_named, first[at_split : at_split + 1])):
        at_split = None
    others = [place for place in range(len(header or first)) if place not in (at_path, at_split)]
    others = [place for place in others if not header or header[place]]  # not a data frame's index
    at_label = find_column(header, label_column, LABEL_NAMES, file)
    if at_label is None and len(others) == 1:
        at_label = others[0]
    if at_path is None or at_label is None or at_path >= len(first):
        missing = "path" if at_path is None else "label"
        choice = f"one of {listed(header, 12)}" if header else "its name, after adding a header"
        raise UserError(f"Which column of {file} holds the {missing}? Set dataset.{missing}_column to {choice}.")
    return at_path, at_label, at_split


def _locator(bases: Sequence[Path], example: str) -> Callable[[str], str]:
    """Paths start from the first of `bases` that has the example. They may lack their extension, or differ in case."""

    def loosely(name: str) -> str:
        return unicodedata.normalize("NFC", name).casefold()

    @functools.cache
    def index(folder: str) -> dict[str, list[str]]:
        found: dict[str, list[str]] = {}
        for file in Path(folder).iterdir() if Path(folder).is_dir() else ():
            for name in {file.name, file.stem if _is_file_name(file.name) else file.name}:
                found.setdefault(loosely(name), []).append(str(file))
        return found

    def locate(base: Path, cell: str) -> str:
        path = base / cell.replace("\\", "/")
        alike = [] if os.path.isfile(path) else index(str(path.parent)).get(loosely(path.name), [])  # noqa: PTH113
        return alike[0] if len(alike) == 1 else str(path)

    base = next((base for base in bases if os.path.isfile(locate(base, example))), bases[0])  # noqa: PTH113
    return functools.partial(locate, base)
