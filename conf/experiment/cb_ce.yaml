# @package _global_
# Class-balanced softmax loss (Cui et al. 2019).
defaults:
  - override /class_weights: effective_number
  - override /small_recipe: class_balanced

method:
  reduction: batch_mean
