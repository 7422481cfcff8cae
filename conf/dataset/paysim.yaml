defaults:
  - /family@_global_: tables
  - _self_

_target_: ltlearn.tabular.public.paysim
name: paysim
root: ${data_dir}/paysim
time_column: null
group_column: null
