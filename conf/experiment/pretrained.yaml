# @package _global_
# A frozen pretrained backbone, and a cosine head that starts at the class means and learns a logit-adjusted loss.
defaults:
  - override /model: ${frozen_model}
  - override /method: frozen
  - override /network: whitened
  - override /head: cosine
  - override /loss: balanced_softmax
  - override /recipe: head_only

head:
  scale: 25.0
trainer:
  max_epochs: 10
