# Zhou et al. 2020. The batch size is per branch.
defaults:
  - ldam
  - _self_

drop_last: true
nesterov: true
warmup: 0.025
warmup_start: 0.3333333333333333
warmup_stairs: 5
milestones: [0.6, 0.8]
