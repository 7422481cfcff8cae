# @package _global_
# What the families share whose images stay in their files.
defaults:
  - images
  - _self_

dataset:
  imbalance_ratio: null # as the data has it
  image_size: null # only for a model that does not state its own
  skip_unreadable: false
  num_workers: null # one for each core
  cache_dir: null
