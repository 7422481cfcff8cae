"""What a page is made of. All text passes through Jinja's escaping, and the page may run and load nothing."""

import base64
import functools
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from ltlearn.runs.atomic import write_bytes

GENERATOR = '<meta name="generator" content="ltlearn">'


class Meter(NamedTuple):
    """A cell with a bar behind its text."""

    text: str
    share: float


@dataclass(frozen=True)
class Table:
    header: Sequence[str]
    rows: Sequence[Sequence[str | Meter]]
    text_columns: int = 1  # the rest are figures
    folded: str = ""  # if set, the table opens from a line with this text
    kind = "table"


@dataclass(frozen=True)
class Matrix:
    names: Sequence[str]
    counts: Sequence[Sequence[int]]
    kind = "matrix"


@dataclass(frozen=True)
class Picture:
    content: bytes
    media_type: str
    lines: Sequence[str] = ()
    kind = "picture"

    @property
    def uri(self) -> str:
        return f"data:image/{self.media_type};base64,{base64.b64encode(self.content).decode()}"


@dataclass(frozen=True)
class Section:
    title: str
    note: str = ""
    parts: Sequence[Any] = ()  # tables, matrices, pictures and charts


def write_page(
    file: Path, title: str, subtitle: str, headlines: Sequence[tuple[str, str]], sections: Sequence[Section]
) -> None:
    page = _template().render(title=title, subtitle=subtitle, headlines=headlines, sections=sections)
    write_bytes(file, page.encode(errors="backslashreplace"))


@functools.cache
def _template() -> Any:
    import jinja2

    loader = jinja2.FileSystemLoader(Path(__file__).parent)
    options = {"trim_blocks": True, "lstrip_blocks": True, "undefined": jinja2.StrictUndefined}
    return jinja2.Environment(loader=loader, autoescape=True, **options).get_template("page.html")  # type: ignore[arg-type]
