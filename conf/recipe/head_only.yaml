# A cosine head on frozen features.
defaults:
  - kang
  - _self_

batch_size: 32
lr: 0.003
