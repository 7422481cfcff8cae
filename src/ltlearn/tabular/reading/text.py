"""Cells as text: which spellings mean the same, and which mean nothing."""

import unicodedata

import pyarrow as pa
import pyarrow.compute as pc

_NO_VALUE = r"(?i)^(na|n/a|n\.a\.|nan|nat|null|none|nil|missing|\\n|[-?.\x{2013}\x{2014}]+|#(n/a|nv|name\?|[a-z/0]+!))$"
_TRUTH = {"^(true|yes)$": "1", "^(false|no)$": "0"}


class CellError(ValueError):
    """A cell that does not fit its column. The reader adds the file, the column and the row."""

    def __init__(self, cells: pa.Array, is_bad: pa.Array, problem: str) -> None:
        self.position = pc.index(is_bad, True).as_py()
        super().__init__(f"{cells[self.position].as_py()[:40]!r} {problem}")


def is_text(cells: pa.Array) -> bool:
    return pa.types.is_string(cells.type)


def means_missing(text: pa.Array) -> pa.Array:
    return pc.match_substring_regex(text, _NO_VALUE)


def without_missing(text: pa.Array) -> pa.Array:
    """For numbers and dates. As a category, `NA` is a value like any other."""
    return pc.if_else(means_missing(text), None, text)


def share_matching(text: pa.Array, pattern: str) -> float:
    return pc.mean(pc.match_substring_regex(text, pattern)).as_py() or 0.0


def in_normal_form(text: pa.Array, form: str) -> pa.Array:
    if pc.all(pc.string_is_ascii(text), min_count=0).as_py():
        return text
    return pa.array([cell and unicodedata.normalize(form, cell) for cell in text.to_pylist()], pa.string())  # type: ignore[arg-type]


def category_keys(cells: pa.Array) -> pa.Array:
    """One key for `Yes`, `yes`, `TRUE`, `1` and `1.0`; another each for `007` and `7`. Saved models hold these keys."""
    spellings = cells.dictionary_encode()
    keys = pc.utf8_lower(in_normal_form(spellings.dictionary.cast(pa.string()), "NFKC"))
    for pattern, replacement in {r"\s+": " ", r"^(-?\d+)[.,]0{1,2}$": r"\1", **_TRUTH}.items():
        keys = pc.replace_substring_regex(keys, pattern, replacement)
    return keys.take(spellings.indices)
