# @package _global_
# The learner alone, on all training rows.
defaults:
  - override /learner: blend

method:
  _target_: ltlearn.tabular.methods.no_resampling
