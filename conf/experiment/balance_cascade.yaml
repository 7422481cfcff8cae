# @package _global_
# BalanceCascade (Liu, Wu and Zhou 2009).
defaults:
  - override /learner: blend

method:
  _target_: ltlearn.tabular.BalanceCascadeClassifier
  n_estimators: 10
