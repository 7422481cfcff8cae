# @package _global_
# Meta-Weight-Net (Shu et al. 2019): each image's weight is a learned function of its loss.
defaults:
  - override /method: meta_weight_net
  - override /sampler: meta_set
