# @package _global_
# Cross-entropy with deferred re-sampling (Cao et al. 2019).
defaults:
  - override /sampler: balanced

method:
  defer: 0.8
