# @package _global_
# Open long-tailed recognition (Liu et al. 2019).
defaults:
  - override /method: oltr
  - override /network: memory
  - override /head: squashed_cosine
  - override /sampler: class_aware
