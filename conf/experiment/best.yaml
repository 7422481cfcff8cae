# @package _global_
# The most accuracy from scratch: three experts on one ResNet-32 trunk, Muon, AutoAugment and Balanced Softmax.
defaults:
  - override /model: experts
  - override /network: mirrored
  - override /head: linear_default_init
  - override /loss: smoothed_balanced_softmax
  - override /method: experts
  - override /augment: autoaugment
  - override /recipe: muon

loss:
  smoothing: 0.1
recipe:
  schedule: linear
  muon_lr: 0.03
  muon_momentum: 0.9
  muon_weight_decay: 0.05
  muon_steps: 5
trainer:
  max_epochs: 150
