# @package _global_
# Balanced Softmax (Ren et al. 2020).
defaults:
  - override /loss: balanced_softmax
