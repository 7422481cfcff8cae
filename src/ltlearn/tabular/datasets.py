"""The data sets: each is a function that gives a `Table`."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from ltlearn.errors import UserError, check_integer, check_number
from ltlearn.tabular.reading.cells import NUMBER, Notation
from ltlearn.tabular.reading.files import open_file
from ltlearn.tabular.reading.loading import Roles, load_table
from ltlearn.tabular.schema import Column
from ltlearn.tabular.table import Table

Names = Sequence[str] | str | None


def user_table(
    root: str | Path,
    target: str,
    time_column: str | None = None,
    group_column: str | None = None,
    id_columns: Names = None,
    ignore_columns: Names = None,
    categorical_columns: Names = None,
    numeric_columns: Names = None,
    encoding: str | None = None,
    decimal: str | None = None,
    day_first: bool | None = None,
) -> Table:
    """A CSV, TSV, gzipped CSV, Parquet or xlsx file."""
    lists = (id_columns, ignore_columns, categorical_columns, numeric_columns)
    roles = user_roles(target, time_column, group_column, *lists)
    notation = Notation(encoding, decimal, day_first)
    return load_table(open_file(Path(root), [roles.target], encoding), roles, notation)


def user_roles(target: Any, time_column: Any, group_column: Any, *lists: Names) -> Roles:
    if target is None:
        raise UserError("dataset.target needs a value: the name of the column with the classes.")
    return Roles(str(target), column_name(time_column), column_name(group_column), *map(_names, lists))


def checkerboard(minority: int = 1_000, majority: int = 10_000, variance: float = 0.1, split_seed: int = 0) -> Table:
    """4 x 4 Gaussians of alternating class (Liu et al. 2020). Training, validation and test are three equal draws."""
    sizes = [
        check_integer(f"dataset.{name}", size, 8) for name, size in (("majority", majority), ("minority", minority))
    ]
    spread, rng = check_number("dataset.variance", variance) ** 0.5, np.random.default_rng(split_seed)
    cells = np.indices((4, 4)).reshape(2, -1).T
    centres = np.concatenate([np.resize(cells[cells.sum(1) % 2 == label], (sizes[label], 2)) for label in (0, 1)])
    points = rng.normal(np.tile(centres, (3, 1)), spread).astype(np.float32)
    labels, parts = np.tile(np.repeat([0, 1], sizes), 3), np.repeat([0, 1, 2], len(centres))
    columns = [Column("x1", NUMBER), Column("x2", NUMBER)]
    return Table(columns, np.asfortranarray(points), labels, ["0", "1"], given_parts=parts)


def column_name(name: Any) -> str | None:
    """Hydra reads a name such as 2024 as a number."""
    return None if name is None else str(name)


def _names(names: Any) -> list[str]:
    return [str(name) for name in (names if isinstance(names, list | tuple) else [names]) if name is not None]
