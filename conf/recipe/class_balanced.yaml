# Cui et al. 2019 warm up from zero, step by step.
defaults:
  - ldam
  - _self_

warmup: 0.025
warmup_start: 0.0
warmup_stairs: null
