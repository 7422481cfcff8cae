# @package _global_
# Places-LT, from a network trained on ImageNet (Liu et al. 2019).
defaults:
  - streamed_images
  - /model: resnet152
  - /augment: resized_crop_jitter
  - /recipe: places
  - _self_
  - /experiment: bbn # last, so that it wins

trainer:
  max_epochs: 30
