# For a short fine-tuning.
defaults:
  - resized_crop
  - _self_

min_area: 0.35
