# @package _global_
# SMOTE (Chawla et al. 2002).
defaults:
  - override /learner: blend

method:
  _target_: ltlearn.tabular.methods.resampled
  sampler:
    _target_: imblearn.over_sampling.SMOTE
    k_neighbors: 5
