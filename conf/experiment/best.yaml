# @package _global_
# The most accuracy from scratch: three experts on one ResNet-20 trunk, Muon, AutoAugment and Balanced Softmax.
defaults:
  - override /model: experts
  - override /network: mirrored
  - override /head: linear_default_init
  - override /loss: smoothed_balanced_softmax
  - override /method: experts
  - override /augment: ${strong_augment}
  - override /recipe: muon_long

loss:
  smoothing: 0.1
trainer:
  max_epochs: 150
