# @package _global_
defaults:
  - /learner: blend
  - _self_
  - /experiment: spe # last, so that it wins

kind: tables
n_jobs: -1 # threads for scoring; the result does not depend on it
dataset:
  test_fraction: 0.2
  val_fraction: 0.2
  split_seed: 0
  drop_duplicates: false
# The best F1 on the validation rows, unless one of these is set.
threshold:
  precision: null
  recall: null
  cost_ratio: null # of a miss to a false alert
evaluation:
  protocol: honest # `paper` keeps copies, and adds figures whose thresholds are tuned on the test rows
  top_k: null # as many alerts as the test has rare rows
  bootstrap: 200
