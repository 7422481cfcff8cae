# @package _global_
# Feature transfer learning (Yin et al. 2019), adapted from face recognition.
defaults:
  - override /method: ftl
  - override /network: filtered
  - override /sampler: balanced
