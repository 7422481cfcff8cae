# @package _global_
# Self-paced Ensemble (Liu et al. 2020).
defaults:
  - override /learner: blend

method:
  _target_: ltlearn.tabular.SelfPacedEnsembleClassifier
  n_estimators: 10
  k_bins: 20
  hardness: absolute
  majority_ratio: 1.0
  bin_range: observed
  keep_first: true
