"""Any supported file or in-memory table as a `RawTable`. A file's first bytes tell its format, not its name."""

import csv
import zlib
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import reduce
from pathlib import Path
from typing import Any

import duckdb
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from ltlearn.errors import UserError
from ltlearn.tabular.reading.delimited import open_delimited
from ltlearn.tabular.reading.header import HEADER_SEARCH_ROWS, RawTable, header_position
from ltlearn.tabular.reading.text import is_text

BATCH_ROWS, BATCH_CELLS = 2**16, 2**22
_WORKBOOKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")


def open_file(
    path: Path, expected: Collection[str], encoding: str | None = None, names: Sequence[str] | None = None
) -> RawTable:
    """The header is the row, and the sheet is the one, with most of the `expected` names."""
    if not path.is_file():
        problem = "is not a file" if path.exists() else "does not exist"
        raise UserError(f"{path} {problem}. Name a CSV, TSV, Parquet or xlsx file.")
    with path.open("rb") as file:
        magic = file.read(4)
    with readable(str(path)):
        if magic == b"PAR1":
            raw = _open_parquet(path)
        elif magic in _WORKBOOKS:
            raw = _open_workbook(path, expected)
        else:
            raw = open_delimited(path, expected, encoding, names)
    return tidied(raw)


def tidied(raw: RawTable) -> RawTable:
    def batches() -> Iterator[pa.RecordBatch]:
        with readable(raw.origin):
            for batch in _even_batches(raw.batches, len(raw.names)):
                if len(filled := _without_headers(_without_empty_rows(_tidy(batch)), raw.names)):
                    yield filled

    return replace(raw, batches=batches())


def open_frame(frame: pd.DataFrame) -> RawTable:
    """Every row is kept, even an empty one, so that results line up with the frame."""
    columns = [_from_series(column) for _, column in frame.items()]
    whole = pa.record_batch(columns, names=[str(name) for name in frame.columns])
    return RawTable("The table", whole.schema.names, map(_tidy, _even_batches([whole], len(columns))))


def _from_series(column: pd.Series) -> pa.Array:
    array = pa.array(column.astype("string") if column.dtype == object else column)
    return array.combine_chunks() if isinstance(array, pa.ChunkedArray) else array


@contextmanager
def readable(path: str) -> Iterator[None]:
    try:
        yield
    except UnicodeError as error:
        raise UserError(f"{path} is not text in one encoding. Save it as CSV in UTF-8.") from error
    except (pa.ArrowException, duckdb.Error, csv.Error, zlib.error, EOFError, OSError) as error:
        raise UserError(f"{path} cannot be read as a table: {str(error).splitlines()[0][:200]}") from error


def _open_parquet(path: Path) -> RawTable:
    import pyarrow.parquet

    file = pyarrow.parquet.ParquetFile(path, pre_buffer=False, buffer_size=2**16)
    return RawTable(str(path), file.schema_arrow.names, file.iter_batches(batch_rows(len(file.schema_arrow))))


def _open_workbook(path: Path, expected: Collection[str]) -> RawTable:
    from python_calamine import CalamineError, CalamineWorkbook

    try:
        with path.open("rb") as file:
            book = CalamineWorkbook.from_filelike(file)
        sheets = [book.get_sheet_by_name(name, load_merged_cells=False) for name in book.sheet_names]
    except CalamineError as error:
        raise UserError(f"{path} is not a readable workbook. If it is an archive, unpack it.") from error
    found = {
        sheet: header_position([list(map(str, row)) for row in top], expected)
        for sheet in sheets
        if (top := sheet.to_python(nrows=HEADER_SEARCH_ROWS))
    }
    if not found:
        raise UserError(f"{path} is empty.")
    most = max(matches for _, matches in found.values())
    best = [sheet for sheet, (_, matches) in found.items() if matches == most]
    if most and len(best) > 1:
        raise UserError(f"{path} has the table's columns in sheets {best[0].name!r} and {best[1].name!r}. Keep one.")
    header, *rows = best[0].to_python()[found[best[0]][0] :]
    columns = [pa.array(map(_cell_text, cells), pa.string()) for cells in zip(*rows, strict=True)]
    names = list(map(_cell_text, header))
    return RawTable(str(path), names, iter([pa.record_batch(columns, names=names)] if rows else []))


def _cell_text(cell: Any) -> str:
    return str(cell).removesuffix(".0") if isinstance(cell, float) else str(cell)


def batch_rows(width: int) -> int:
    return min(BATCH_ROWS, BATCH_CELLS // max(width, 1))


def _even_batches(batches: Iterable[pa.RecordBatch], width: int) -> Iterator[pa.RecordBatch]:
    """Columns are typed by their first batch, which must not depend on the format."""
    size, held = batch_rows(width), []
    for batch in batches:
        held.append(batch)
        if sum(map(len, held)) >= size:
            joined = pa.concat_batches(held) if len(held) > 1 else batch
            whole = len(joined) // size * size
            yield from (joined.slice(start, size) for start in range(0, whole, size))
            held = [joined.slice(whole)]
    if sum(map(len, held)):
        yield pa.concat_batches(held)


def _tidy(batch: pa.RecordBatch) -> pa.RecordBatch:
    """Numbers stay numbers, and everything else becomes trimmed text."""
    columns = []
    for column in batch.columns:
        if pa.types.is_dictionary(column.type):
            column = column.dictionary_decode()
        if pa.types.is_nested(column.type):
            column = pa.array([None if cell is None else str(cell) for cell in column.to_pylist()], pa.string())
        if pa.types.is_floating(column.type):
            column = pc.if_else(pc.is_nan(column), None, column)
        elif not pa.types.is_integer(column.type):
            column = pc.utf8_trim(column.cast(pa.string()), " \t\r\n\0\u00a0\u3000\u200b\ufeff")
            if pc.min(pc.binary_length(column)).as_py() == 0:
                column = pc.if_else(pc.equal(column, ""), None, column)
        columns.append(column)
    return pa.record_batch(columns, names=batch.schema.names)


def _without_headers(batch: pa.RecordBatch, names: Sequence[str]) -> pa.RecordBatch:
    """Exports that were joined end to end repeat theirs."""
    middle = len(names) // 2
    if not (all(map(is_text, batch.columns)) and pc.equal(batch.column(middle), names[middle]).true_count):
        return batch
    same = (
        pc.equal(cells, name).fill_null(name.startswith("unnamed_"))
        for cells, name in zip(batch.columns, names, strict=True)
    )
    return batch.filter(pc.invert(reduce(pc.and_, same)))


def _without_empty_rows(batch: pa.RecordBatch) -> pa.RecordBatch:
    if not all(column.null_count for column in batch.columns):
        return batch
    return batch.filter(reduce(pc.or_, (column.is_valid() for column in batch.columns)))
