# Cao et al. 2019. Times are fractions of the run. At 200 epochs the rate is 0.02, 0.04, ... 0.1 in the
# first five, and falls a hundredfold after 160 and after 180.
_target_: ltlearn.vision.Recipe
batch_size: 128
drop_last: false
lr: 0.1
momentum: 0.9
nesterov: false
weight_decay: 2.0e-4
decay_head_bias: true
warmup: 0.02
warmup_start: 0.2
warmup_stairs: 4
schedule: step
milestones: [0.8, 0.9]
gamma: 0.01
