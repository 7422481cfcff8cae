"""Parquet files as partitions: runs of row groups that one worker reads at a time."""

from dataclasses import dataclass
from itertools import groupby
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.dataset

from ltlearn.errors import UserError
from ltlearn.tabular.reading.files import batch_rows, readable, tidied
from ltlearn.tabular.reading.header import RawTable

PARTITION_CELLS = 2**23


@dataclass(frozen=True)
class Partition:
    number: int
    fragment: Any
    schema: pa.Schema
    rows: int
    fingerprint: str

    def open(self) -> RawTable:
        options = pyarrow.dataset.ParquetFragmentScanOptions(pre_buffer=False)
        size = batch_rows(len(self.schema))
        batches = self.fragment.to_batches(
            self.schema, batch_size=size, batch_readahead=0, fragment_scan_options=options, use_threads=False
        )
        return tidied(RawTable(self.fragment.path, self.schema.names, batches))


def find_partitions(root: Path) -> list[Partition]:
    """Of one file, or of all below a folder. Folders named `key=value` add a column."""
    if not root.exists():
        raise UserError(f"{root} does not exist. Name a folder of Parquet files.")
    partitions: list[Partition] = []
    with readable(str(root)):
        dataset = pyarrow.dataset.dataset(root, format="parquet", partitioning="hive")
        files = sorted(dataset.get_fragments(), key=lambda file: file.path)
        # Arrow would go by the first file alone.
        schemas = [dataset.schema, *(file.physical_schema for file in files)]
        schema = pa.unify_schemas(list(map(_plain, schemas)), promote_options="permissive")
        for file in files:
            groups = [group for group in file.row_groups if group.num_rows]
            cells = np.cumsum([0, *(group.num_rows * len(schema) for group in groups)])
            for _, run in groupby(zip(groups, cells // PARTITION_CELLS, strict=False), lambda pair: pair[1]):
                own = [group for group, _ in run]
                contents = [(group.num_rows, group.total_byte_size, group.statistics) for group in own]
                fingerprint = repr((Path(file.path).relative_to(root).as_posix(), contents))
                fragment = file.subset(row_group_ids=[group.id for group in own])
                partitions.append(
                    Partition(len(partitions), fragment, schema, sum(group.num_rows for group in own), fingerprint)
                )
    if not partitions:
        raise UserError(f"{root} holds no Parquet file with rows.")
    return partitions


def _plain(schema: pa.Schema) -> pa.Schema:
    """Writers differ in whether they store a column as categories."""
    return pa.schema(
        (field.name, field.type.value_type if pa.types.is_dictionary(field.type) else field.type) for field in schema
    )
