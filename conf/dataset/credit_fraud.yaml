defaults:
  - /family@_global_: tables
  - _self_

_target_: ltlearn.tabular.public.credit_fraud
name: credit_fraud
root: ${data_dir}/credit_fraud
time_column: null
