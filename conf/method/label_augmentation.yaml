# @package _global_
defaults:
  - loss_reweight
  - _self_

method:
  _target_: ltlearn.vision.LabelAugmentationModule
  turn_weight: 1.0
