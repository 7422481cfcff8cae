# @package _global_
defaults:
  - loss_reweight
  - _self_

method:
  _target_: ltlearn.vision.ExpertsModule
