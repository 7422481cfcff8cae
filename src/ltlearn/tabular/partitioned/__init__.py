"""Self-paced Ensemble on Parquet files that are larger than memory, through Dask."""

from ltlearn.tabular.partitioned.table import PartitionedTable

__all__ = ["PartitionedTable"]
