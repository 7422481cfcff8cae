defaults:
  - /family@_global_: tiny_images
  - _self_

_target_: ltlearn.vision.DigitsLT
name: digits_lt
imbalance_ratio: 10
