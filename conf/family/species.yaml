# @package _global_
# iNaturalist, where colour tells the classes apart (Kang et al. 2020).
defaults:
  - streamed_images
  - /model: resnet50
  - /augment: resized_crop
  - /recipe: ${large_recipe}
  - _self_
  - /experiment: bbn # last, so that it wins

trainer:
  max_epochs: 90
recipe:
  weight_decay: 1.0e-4
