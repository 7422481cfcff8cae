# Ren et al. 2020, who train for 13,000 steps, 800 of them warm-up, with augment=autoaugment.
defaults:
  - ldam
  - _self_

batch_size: 512
weight_decay: 5.0e-4
warmup: 0.0615
warmup_start: 0.5
warmup_stairs: null
schedule: cosine
