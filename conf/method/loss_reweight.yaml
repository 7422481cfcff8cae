# @package _global_
defaults:
  - /class_weights: none
  - /mixing: none
  - _self_

method:
  _target_: ltlearn.vision.LossReweightModule
  defer: 0.0
  reduction: weighted_mean
