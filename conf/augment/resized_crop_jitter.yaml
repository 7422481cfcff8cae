defaults:
  - resized_crop
  - _self_

jitter: [0.4, 0.4, 0.4, 0.0]
