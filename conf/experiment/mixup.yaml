# @package _global_
# Cross-entropy on blends of two images (Zhang et al. 2018).
defaults:
  - override /mixing: mixup
