# @package _global_
# Supervised contrastive features (Khosla et al. 2020), then a balanced classifier.
defaults:
  - override /method: supcon
  - override /rebalance: crt
