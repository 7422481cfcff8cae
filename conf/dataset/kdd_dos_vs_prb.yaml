defaults:
  - /family@_global_: tables
  - _self_

_target_: ltlearn.tabular.public.kdd
name: kdd_dos_vs_prb
root: ${data_dir}/kddcup99
minority: prb
full: false # the 10% file
drop_duplicates: true
download: true
