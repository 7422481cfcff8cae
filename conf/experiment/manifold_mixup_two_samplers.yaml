# @package _global_
# Manifold Mixup with partners from the reversed sampler (Zhou et al. 2020, Table 1).
defaults:
  - override /mixing: manifold_two_samplers
