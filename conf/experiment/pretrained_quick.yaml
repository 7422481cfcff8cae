# @package _global_
# The pretrained recipe on a lighter backbone, at a fifth of the cost.
defaults:
  - pretrained
  - override /model: convnext_tiny
