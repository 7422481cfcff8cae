# A pretrained network on a few thousand images or fewer.
defaults:
  - kang
  - _self_

batch_size: 32
lr: 0.01
weight_decay: 1.0e-4
warmup: 0.1
warmup_start: 0.1
