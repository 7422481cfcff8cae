# @package _global_
# A user's own images: too few to train from scratch, and perhaps with no GPU.
defaults:
  - streamed_images
  - /model: resnet18
  - /augment: gentle_crop
  - /recipe: fine_tune
  - _self_
  - /experiment: pretrained # last, so that it wins

trainer:
  max_epochs: 10
