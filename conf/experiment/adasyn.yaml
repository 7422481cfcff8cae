# @package _global_
# ADASYN (He et al. 2008).
defaults:
  - override /learner: blend

method:
  _target_: ltlearn.tabular.methods.resampled
  sampler:
    _target_: imblearn.over_sampling.ADASYN
    n_neighbors: 5
