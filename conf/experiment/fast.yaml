# @package _global_
# The most accuracy from scratch in a few CPU minutes: a shallow network, Muon and Balanced Softmax.
defaults:
  - override /model: shallow
  - override /network: mirrored
  - override /head: cosine
  - override /loss: smoothed_balanced_softmax
  - override /recipe: muon

head:
  scale: 16.0
trainer:
  max_epochs: 16
