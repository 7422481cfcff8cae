# @package _global_
# Cross-entropy on blends of two images' features (Verma et al. 2019).
defaults:
  - override /mixing: manifold
