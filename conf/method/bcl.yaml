# @package _global_
defaults:
  - /view: contrastive
  - _self_

method:
  _target_: ltlearn.vision.BCLModule
  contrastive_weight: 0.35
  temperature: 0.07
  projection_size: 128
