# @package _global_
# Label-distribution-aware margins (Cao et al. 2019).
defaults:
  - override /loss: ldam
  - override /head: cosine
