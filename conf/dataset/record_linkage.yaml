defaults:
  - /family@_global_: tables
  - _self_

_target_: ltlearn.tabular.public.record_linkage
name: record_linkage
root: ${data_dir}/record_linkage
download: true
