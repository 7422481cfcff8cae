# @package _global_
# What the image families share. Each adds its network, augmentation and length.
defaults:
  # An experiment names its paper's recipe for each scale in these two slots, and the family takes one.
  - optional /small_recipe: ldam
  - optional /large_recipe: kang
  - optional /frozen_model: dinov2_small # the backbone of experiment=pretrained
  - optional /strong_augment: autoaugment # that of experiment=best
  - /trainer: default
  - /head: linear
  - /network: classifier
  - /loss: ce
  - /sampler: shuffle
  - /method: loss_reweight
  - /averaging: none
  - /pretrain: none
  - /unlabeled: none
  - /rebalance: none
  - _self_

kind: images
reuse: null # a run, or a folder of runs, whose finished stages are taken where they have the same settings
dataset:
  imbalance_ratio: 100
  profile: exp
  max_per_class: null
  val_per_class: 0
  split_seed: 0
evaluation:
  best_test_epoch: false
  validate_every: null # so many epochs, and after the last; null is after each
