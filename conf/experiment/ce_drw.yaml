# @package _global_
# Cross-entropy with deferred re-weighting (Cao et al. 2019).
defaults:
  - override /class_weights: effective_number

method:
  defer: 0.8
