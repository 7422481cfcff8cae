# @package _global_
# The neighbourhood cleaning rule (Laurikkala 2001).
defaults:
  - override /learner: blend

method:
  _target_: ltlearn.tabular.methods.resampled
  sampler:
    _target_: imblearn.under_sampling.NeighbourhoodCleaningRule
    n_neighbors: 3
