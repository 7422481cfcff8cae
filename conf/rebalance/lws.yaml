# Learnable weight scaling (Kang et al. 2020): one factor per class, learnt as cRT learns its head.
defaults:
  - crt
  - _self_

_target_: ltlearn.vision.stages.rebalance.ScaleHead
