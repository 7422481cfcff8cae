# @package _global_
# LDAM with deferred re-weighting (Cao et al. 2019).
defaults:
  - override /loss: ldam
  - override /head: cosine
  - override /class_weights: effective_number

method:
  defer: 0.8
