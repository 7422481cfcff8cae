# @package _global_
# Class-balanced sigmoid focal loss (Cui et al. 2019).
defaults:
  - override /loss: sigmoid_focal
  - override /head: linear_sigmoid
  - override /class_weights: effective_number
  - override /small_recipe: class_balanced

method:
  reduction: batch_mean
recipe:
  decay_head_bias: false
