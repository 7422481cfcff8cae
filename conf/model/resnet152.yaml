# Trained on ImageNet, as Places-LT prescribes.
defaults:
  - timm
  - _self_

name: resnet152.tv_in1k
