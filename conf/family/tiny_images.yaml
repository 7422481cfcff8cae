# @package _global_
# 8x8 digits, which must not be mirrored.
defaults:
  - images
  - /model: resnet32
  - /augment: shift
  - /recipe: ${small_recipe}
  - _self_
  - /experiment: bbn # last, so that it wins
  - override /strong_augment: shift # Cutout would hide the whole digit

trainer:
  max_epochs: 40
# A few hundred images give too few steps of 128 to warm up in.
recipe:
  batch_size: 32
  lr: 0.01
