# @package _global_
# Self-paced Ensemble (Liu et al. 2020).
defaults:
  - override /learner: blend

method:
  _target_: ltlearn.tabular.SelfPacedEnsembleClassifier
  n_estimators: 10
  k_bins: null # the paper's 20, or 5 with learner=blend
  hardness: absolute
  majority_ratio: null # the paper's 1, or 2 with learner=blend
  repeat_rows: null # true
  bin_range: observed
  keep_first: true
