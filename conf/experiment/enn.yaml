# @package _global_
# Edited nearest neighbours (Wilson 1972).
defaults:
  - override /learner: blend

method:
  _target_: ltlearn.tabular.methods.resampled
  sampler:
    _target_: imblearn.under_sampling.EditedNearestNeighbours
    n_neighbors: 3
