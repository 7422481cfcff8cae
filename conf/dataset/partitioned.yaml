# Parquet files that are larger than memory, through Dask.
defaults:
  - /family@_global_: tables
  - _self_

_target_: ltlearn.tabular.partitioned.PartitionedTable
name: partitioned
root: ??? # a folder or a file, at the same path on every worker
target: ???
time_column: null
group_column: null
id_columns: []
ignore_columns: []
categorical_columns: []
numeric_columns: []
decimal: null
day_first: null
scheduler: null # the address of your own cluster; without one, workers start here
workers: null # one for each core
memory_limit: auto # of each, such as 4GB; what does not fit goes to the temporary folder
