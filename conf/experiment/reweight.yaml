# @package _global_
# Cross-entropy weighted by inverse class frequency.
defaults:
  - override /class_weights: inverse_frequency
