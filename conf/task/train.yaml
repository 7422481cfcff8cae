# @package _global_
defaults:
  - _self_
  - /logger: csv
  - /dataset: digits_lt

task: train
seed: 0
data_dir: ${oc.env:LTLEARN_DATA,${ltlearn.cache:}}
output_dir: outputs/${ltlearn.new_name:}
