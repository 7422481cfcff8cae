# @package _global_
# Images of about 32x32 pixels.
defaults:
  - images
  - /model: resnet32
  - /augment: crop_flip
  - /recipe: ${small_recipe}
  - _self_
  - /experiment: bbn # last, so that it wins
  - override /frozen_model: dinov2_base # small images need few pixels, which leaves time for a larger network

trainer:
  max_epochs: 200
