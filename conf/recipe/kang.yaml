# Kang et al. 2020: 0.2 at a batch of 512, here scaled to a batch that fits one GPU.
defaults:
  - ldam
  - _self_

batch_size: 128
lr: 0.05
weight_decay: 5.0e-4
warmup: 0.0
warmup_stairs: null
schedule: cosine
