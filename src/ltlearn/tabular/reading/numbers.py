"""Numbers as people write them: `1,234.5`, `1.234,5`, `(12)`, `$5`, `12%`."""

from collections.abc import Iterable

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ltlearn.tabular.reading.text import CellError, in_normal_form, is_text, share_matching, without_missing

_THOUSANDS = {".": ",", ",": "."}
_CURRENCY = r"\p{Sc}"
# Each turns a way of writing a sign or a currency into the plain one.
_REWRITES = {
    r"\x{2212}": "-",
    rf"^([-+(]?){_CURRENCY} ?| ?{_CURRENCY}": r"\1",
    r"^\((.+)\)$": r"-\1",
    r"^(.+)-$": r"-\1",
    r"^'": "",
}
_WITH_UNIT = r"^(([A-Z]{3} |[<>~] ?)[-+]?\d[\d.,]*|[-+]?\d[\d.,]* ?[\p{L}°/]{1,8}\d?)$"
_IP_ADDRESS = r"^{0}(\.{0}){{3}}$".format(r"(25[0-5]|2[0-4]\d|1\d\d|[1-9]?\d)")
_FEWEST_MEASUREMENTS = 10


def _grammar(mark: str) -> str:
    grouped = rf"[1-9]\d{{0,2}}([{_THOUSANDS[mark]} '\x{{2019}}]\d{{2,3}})*[{_THOUSANDS[mark]} '\x{{2019}}]\d{{3}}"
    return rf"(?i)^[-+]?(((\d+|{grouped})([{mark}]\d*)?|[{mark}]\d+)(e[-+]?\d+)? ?%?|inf|infinity)$"


_GRAMMARS = {mark: _grammar(mark) for mark in _THOUSANDS}


def _plain(text: pa.Array) -> pa.Array:
    text = in_normal_form(without_missing(text), "NFKC")
    if pc.any(pc.match_substring_regex(text, rf"[(\x{{2212}}{_CURRENCY}]|^'|-$")).as_py():
        for pattern, replacement in _REWRITES.items():
            text = pc.replace_substring_regex(text, pattern, replacement)
    return text


def _as_floats(cells: pa.Array) -> np.ndarray | None:
    try:
        return cells.cast(pa.float64(), safe=False).to_numpy(zero_copy_only=False)
    except pa.ArrowInvalid:
        return None


def looks_numeric(cells: pa.Array) -> bool:
    """A few stray words do not make a column one of categories, and neither do units."""
    if _as_floats(cells) is not None:
        return True
    text = _plain(cells).drop_null()
    if share_matching(text, _IP_ADDRESS) > 0.5:  # 192.168.100.200 could be a number with its thousands marked
        return False
    if share_matching(text, "|".join(f"({grammar})" for grammar in _GRAMMARS.values())) > 0.5:
        return True
    return (
        len(measured := text.filter(pc.match_substring_regex(text, _WITH_UNIT)).unique())
        > max(_FEWEST_MEASUREMENTS, len(text.unique()) / 2)
        and len(pc.replace_substring_regex(measured, r"[\d.,]", "").unique()) < len(measured) / 3
    )


class NumberReader:
    """Reads all the number columns of one file, whose decimal mark it learns from the cells that allow only one.

    `usual_mark` settles `1.234` when no cell does. `1,234` is never guessed at.
    """

    def __init__(self, mark: str | None = None, usual_mark: str | None = None) -> None:
        self.mark, self.usual_mark = mark, usual_mark

    def learn(self, columns: Iterable[pa.Array]) -> None:
        if self.mark:
            return
        votes = dict.fromkeys(_GRAMMARS, 0)
        for cells in filter(is_text, columns):
            text = _plain(cells.filter(pc.match_substring_regex(cells, "[.,]"))[:1000])
            point, comma = (share_matching(text, grammar) for grammar in _GRAMMARS.values())
            votes["." if point > comma else ","] += point != comma
        if len(set(votes.values())) > 1:
            self.mark = max(votes, key=votes.__getitem__)

    def read(self, cells: pa.Array) -> np.ndarray:
        """float64, with NaN for what is missing."""
        mark = self.mark or self.usual_mark
        if (mark == "." or not is_text(cells)) and (floats := _as_floats(cells)) is not None:
            return floats
        text = _plain(cells)
        misfits = {mark: pc.invert(pc.match_substring_regex(text, grammar)) for mark, grammar in _GRAMMARS.items()}
        counts = {mark: misfit.true_count for mark, misfit in misfits.items()}
        if counts["."] != counts[","] or counts["."]:
            mark = min(counts, key=counts.__getitem__)
            if counts[mark]:
                raise CellError(cells, misfits[mark], "is not a number like the rest of its column")
        elif not self.mark:
            unclear = pc.match_substring_regex(text, {".": ",", ",": r"\.", None: "[.,]"}[mark])
            if unclear.true_count:
                raise CellError(cells, unclear, "may have a decimal or a thousands mark (set decimal=point or comma)")
        mark = mark or "."
        digits = pc.replace_substring_regex(text, rf"[{_THOUSANDS[mark]} '\x{{2019}}%]", "")
        floats = pc.replace_substring(digits, ",", ".").cast(pa.float64()).to_numpy(zero_copy_only=False)
        return np.where(pc.ends_with(text, "%").fill_null(False).to_numpy(zero_copy_only=False), floats / 100, floats)
