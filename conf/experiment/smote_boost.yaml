# @package _global_
# SMOTEBoost (Chawla et al. 2003).
defaults:
  - override /learner: blend

method:
  _target_: ltlearn.tabular.SMOTEBoostClassifier
  n_estimators: 10
  amount: 1.0
  k_neighbors: 5
