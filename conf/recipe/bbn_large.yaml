# Zhou et al. 2020 on iNaturalist. At 180 epochs the rate falls tenfold after 120 and after 160.
defaults:
  - bbn
  - _self_

lr: 0.05
weight_decay: 1.0e-4
warmup: 0.0
milestones: [0.6667, 0.8889]
gamma: 0.1
