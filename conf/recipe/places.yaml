# The schedule and the backbone's rate of Liu et al. 2019. At 30 epochs the rate falls tenfold every 10.
defaults:
  - kang
  - _self_

batch_size: 256
lr: 0.01
schedule: step
milestones: [0.3333, 0.6667]
gamma: 0.1
