# @package _global_
# EasyEnsemble (Liu, Wu and Zhou 2009).
defaults:
  - override /learner: blend

method:
  _target_: imblearn.ensemble.EasyEnsembleClassifier
  n_estimators: 10
  n_jobs: 1
