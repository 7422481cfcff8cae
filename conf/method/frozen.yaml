# @package _global_
defaults:
  - /class_weights: none
  - _self_

method:
  _target_: ltlearn.vision.FrozenBackboneModule
