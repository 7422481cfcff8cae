# @package _global_
# ImageNet-LT and the like, from scratch (Kang et al. 2020).
defaults:
  - streamed_images
  - /model: resnet50
  - /augment: resized_crop_jitter
  - /recipe: ${large_recipe}
  - _self_
  - /experiment: bbn # last, so that it wins

trainer:
  max_epochs: 90
