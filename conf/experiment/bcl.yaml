# @package _global_
# Balanced contrastive learning (Zhu et al. 2022).
defaults:
  - override /method: bcl
  - override /loss: balanced_softmax
  - override /head: cosine
