"""Files that appear whole or not at all."""

import csv
import json
import os
import re
import secrets
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

PARTIAL = ".partial"
_FORMULA = re.compile(r"[=+\-@\t\r]")
_NUMBER = re.compile(r"[+-]?(\d+[.,]?\d*|\.\d+)(e[+-]?\d+)?", re.IGNORECASE)


@contextmanager
def atomic_path(target: Path) -> Iterator[Path]:
    """Yield a sibling path to write, which replaces `target` once it is on disk."""
    target.parent.mkdir(parents=True, exist_ok=True)
    temporary = target.with_name(f".{target.name}.{secrets.token_hex(4)}{PARTIAL}")
    try:
        yield temporary
        with temporary.open("rb+") as file:
            os.fsync(file.fileno())
        temporary.replace(target)
    finally:
        temporary.unlink(missing_ok=True)


def write_bytes(target: Path, content: bytes) -> None:
    with atomic_path(target) as temporary:
        temporary.write_bytes(content)


def write_json(target: Path, content: Any) -> None:
    write_bytes(target, json.dumps(content, indent=2, allow_nan=False).encode() + b"\n")


def write_csv(target: Path, rows: Sequence[Mapping[str, Any]]) -> None:
    with atomic_path(target) as temporary, temporary.open("w", newline="", encoding="utf-8") as file:
        writer = csv.DictWriter(file, list(dict.fromkeys(key for row in rows for key in row)))
        writer.writeheader()
        writer.writerows({key: spreadsheet_safe(value) for key, value in row.items()} for row in rows)


def read_csv(source: Path) -> list[dict[str, str]]:
    """What `write_csv` was given, as text. No rows if there is no such file."""
    if not source.exists():
        return []
    with source.open(newline="", encoding="utf-8-sig") as file:
        return [{key: _unguarded(value or "") for key, value in row.items()} for row in csv.DictReader(file)]


def _unguarded(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and spreadsheet_safe(cell[1:]) == cell else cell


def spreadsheet_safe(value: Any) -> Any:
    """Put an apostrophe before text that a spreadsheet would run as a formula. `-1` stays as it is."""
    is_formula = isinstance(value, str) and _FORMULA.match(value) and not _NUMBER.fullmatch(value)
    return f"'{value}" if is_formula else value
