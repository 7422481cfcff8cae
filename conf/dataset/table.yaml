defaults:
  - /family@_global_: tables
  - _self_

_target_: ltlearn.tabular.datasets.user_table
name: table
root: ???
target: ???
time_column: null # test on the latest rows
group_column: null # keep each group's rows on one side
# Lists that overrule what is worked out from the values.
id_columns: []
ignore_columns: []
categorical_columns: []
numeric_columns: []
# Only for a file that is ambiguous.
encoding: null
decimal: null # point or comma
day_first: null
