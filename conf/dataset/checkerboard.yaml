defaults:
  - /family@_global_: tables
  - _self_

_target_: ltlearn.tabular.datasets.checkerboard
name: checkerboard
minority: 1000
majority: 10000
variance: 0.1
