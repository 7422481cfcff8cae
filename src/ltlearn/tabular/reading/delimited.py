"""CSV and its relatives. charset-normalizer names the encoding, DuckDB the dialect, and Arrow streams the rows."""

import codecs
import csv
import gzip
import io
import logging
import re
import tempfile
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import Any

import duckdb
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from ltlearn.encoding import encoding_of
from ltlearn.errors import UserError
from ltlearn.tabular.reading.header import HEADER_SEARCH_ROWS, RawTable, check_width, header_position

log = logging.getLogger(__name__)

SAMPLE_BYTES = 2**20
_DELIMITERS = ",;\t|"


def open_delimited(
    path: Path, expected: Collection[str], encoding: str | None = None, names: Sequence[str] | None = None
) -> RawTable:
    """`names` are those of a file without a header."""
    encoding = _checked(encoding) if encoding else _encoding(path)
    with io.TextIOWrapper(_open(path), encoding, newline="") as file:
        lines = file.readlines(SAMPLE_BYTES)[: 2 * HEADER_SEARCH_ROWS]
    if not any(line.strip() for line in lines):
        raise UserError(f"{path} is empty.")
    lines[0] = lines[0].removeprefix("\ufeff")
    check_width(str(path), 1 + max(map(lines[0].count, _DELIMITERS)))
    delimiter = _delimiter(lines)
    skipped = 0
    if names is None:
        names, skipped = _header(lines, delimiter, expected)
    block_size = max(SAMPLE_BYTES, 16 * max(map(len, lines)))
    batches = _batches(path, encoding, delimiter, skipped, len(names), block_size)
    return RawTable(str(path), list(names), batches, may_use_decimal_comma=delimiter == ";")


def _open(path: Path) -> Any:
    with path.open("rb") as file:
        is_gzip = file.read(2) == b"\x1f\x8b"
    return gzip.open(path) if is_gzip else path.open("rb")


def _checked(encoding: str) -> str:
    try:
        return codecs.lookup(str(encoding)).name
    except LookupError:
        raise UserError(f"There is no encoding {encoding!r}. Try utf-8, utf-16 or cp1252.") from None


def _encoding(path: Path) -> str:
    """Only the lines that are not plain ASCII tell, and the first of them may lie deep in the file."""
    with _open(path) as file:
        sample = b""
        while len(sample) < 2**14 and (block := file.read(SAMPLE_BYTES)):
            if b"\0" in block[:4]:  # UTF-16 has no ASCII lines
                sample = block[: 2**14]
            elif not block.isascii():
                block += file.readline(SAMPLE_BYTES)
                sample += b"\n".join(line for line in block.splitlines() if not line.isascii()) + b"\n"
    if (encoding := encoding_of(sample)) is None:
        raise UserError(f"{path} is not a table in a known format or encoding. Save it as CSV in UTF-8.")
    if not encoding.startswith("utf"):
        log.info("%s is read as %s. If its text looks wrong, set the encoding, or save it in UTF-8.", path, encoding)
    return "utf8" if encoding == "utf_8" else encoding


def _delimiter(lines: Sequence[str]) -> str:
    with tempfile.TemporaryDirectory() as folder, duckdb.connect(config={"threads": 1}) as database:
        sample = Path(folder) / "sample.csv"
        sample.write_text("".join(f"{line.rstrip(chr(13) + chr(10))}\n" for line in lines if line.strip()), "utf-8")
        query = "SELECT Delimiter FROM sniff_csv(?, all_varchar = true, ignore_errors = true, strict_mode = false)"
        return database.execute(query, [str(sample)]).fetchall()[0][0]


def _header(lines: Sequence[str], delimiter: str, expected: Collection[str]) -> tuple[list[str], int]:
    """The names, and the number of lines up to their end."""
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
    rows, ends = zip(*((row, reader.line_num) for row in islice(reader, HEADER_SEARCH_ROWS)), strict=True)
    position, _ = header_position(rows, expected)
    names, body = rows[position], [row for row in rows[position + 1 :] if "".join(row).strip()]
    # A separator may end the header alone, or the data rows alone.
    width = Counter(map(len, body)).most_common(1)[0][0] if body else len(names)
    if not any("".join(row[min(width, len(names)) :]).strip() for row in (names, *body)):
        names = (names + [""] * width)[:width]
    return names, ends[position]


def _batches(
    path: Path, encoding: str, delimiter: str, skipped: int, width: int, block_size: int
) -> Iterator[pa.RecordBatch]:
    ragged = []

    def on_ragged(row: Any) -> str:
        if row.text.replace(delimiter, "").strip():
            ragged.append(row)
        return "error" if ragged else "skip"

    names = [str(place) for place in range(width)]
    options = (
        pyarrow.csv.ReadOptions(
            use_threads=False, block_size=block_size, skip_rows=skipped, column_names=names, encoding=encoding
        ),
        pyarrow.csv.ParseOptions(delimiter=delimiter, newlines_in_values=True, invalid_row_handler=on_ragged),
        pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string())),
    )
    with _open(path) as file:
        is_gzip = isinstance(file, gzip.GzipFile)
    try:
        with pa.input_stream(str(path), compression="gzip" if is_gzip else None) as stream:
            for batch in pyarrow.csv.open_csv(stream, *options):
                _check_quotes(path, batch.columns[-1], delimiter, width)
                yield batch
    except pa.ArrowInvalid as error:
        if ragged:
            raise UserError(
                f"{path}: the row {ragged[0].text[:60]!r} has {ragged[0].actual_columns} fields, but the header has "
                f"{width}. Mend or remove that row."
            ) from error
        if not re.search("Empty CSV file|Could not skip initial", str(error)):  # a header alone is a table of no rows
            raise


def _check_quotes(path: Path, last_column: pa.Array, delimiter: str, width: int) -> None:
    """An unclosed quote in the last column swallows the rows below it, and no field count shows it."""
    spanning = last_column.filter(pc.match_substring(last_column, "\n"))
    for cell in spanning.to_pylist():
        if width > 2 and cell.split("\n")[1].count(delimiter) >= width - 1:
            raise UserError(f"{path}: the quote before {cell[:30]!r} is never closed. Close or remove it.")
