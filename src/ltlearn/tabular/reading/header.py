"""Column names: finding the header row, and matching names that differ only in case or spacing."""

import difflib
import re
import unicodedata
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field

import pyarrow as pa

from ltlearn.errors import UserError, first_of

MAX_COLUMNS = 10_000
HEADER_SEARCH_ROWS = 100


def name_key(name: str) -> str:
    return re.sub(r"[\s_]", "", unicodedata.normalize("NFKC", name).casefold())


def header_position(rows: Sequence[Sequence[str]], expected: Collection[str]) -> tuple[int, int]:
    """The row with most of the expected names, and how many it has. Among equals, the fullest and then the first."""
    keys = set(map(name_key, expected))
    ranks = [(len(keys.intersection(map(name_key, row))), sum(bool(cell.strip()) for cell in row)) for row in rows]
    best = ranks.index(max(ranks))
    return best, ranks[best][0]


def check_width(origin: str, width: int) -> None:
    if width > MAX_COLUMNS:
        raise UserError(f"{origin} has {width:,} columns, and the limit is {MAX_COLUMNS:,}. Remove some.")


def listed(names: Sequence[str], most: int = 12) -> str:
    return first_of([repr(name[:40]) for name in names], most)


@dataclass
class RawTable:
    """A table whose cells are not yet interpreted. Text is trimmed, and an empty cell is null."""

    origin: str
    names: list[str]
    batches: Iterator[pa.RecordBatch]
    may_use_decimal_comma: bool = False
    _by_key: dict[str, list[int]] = field(init=False, default_factory=dict)

    def __post_init__(self) -> None:
        check_width(self.origin, len(self.names))
        self.names = [name.strip() or f"unnamed_{place + 1}" for place, name in enumerate(self.names)]
        for place, name in enumerate(self.names):
            self._by_key.setdefault(name_key(name), []).append(place)

    def find(self, name: str) -> int | None:
        alike = self._by_key.get(name_key(name), [])
        places = [place for place in alike if self.names[place] == name] or alike
        if len(places) > 1:
            raise UserError(f"{self.origin} has {len(places)} columns named {name!r}. Rename all but one.")
        return places[0] if places else None

    def require(self, name: str, setting: str) -> int:
        if (place := self.find(name)) is not None:
            return place
        close = difflib.get_close_matches(name, self.names, n=1)
        hint = f"Did you mean {close[0]!r}?" if close else f"Its columns are {listed(self.names)}."
        raise UserError(f"{self.origin} has no column {name!r} ({setting}). {hint}")

    def check_distinct(self, places: Collection[int]) -> None:
        for name, count in Counter(self.names[place] for place in places).items():
            if count > 1:
                self.find(name)
