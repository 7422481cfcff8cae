# @package _global_
# Class-balanced sampling.
defaults:
  - override /sampler: balanced
