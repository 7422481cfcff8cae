# @package _global_
defaults:
  - /view: contrastive
  - _self_

method:
  _target_: ltlearn.vision.SupConModule
  temperature: 0.1
  projection_size: 128
