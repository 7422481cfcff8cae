# @package _global_
# Range loss (Zhang et al. 2017), adapted from face recognition.
defaults:
  - override /method: range_loss
