# @package _global_
# The most accuracy from scratch: each class at each quarter turn as a label, Muon, AutoAugment and Balanced Softmax.
defaults:
  - override /model: shallow
  - override /network: turned
  - override /head: cosine
  - override /loss: smoothed_balanced_softmax
  - override /method: turns
  - override /augment: ${strong_augment}
  - override /recipe: muon_long

head:
  scale: 32.0
loss:
  smoothing: 0.1
trainer:
  max_epochs: 150
