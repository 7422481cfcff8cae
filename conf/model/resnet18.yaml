# Trained on ImageNet (Wightman et al. 2021).
defaults:
  - timm
  - _self_

name: resnet18.a1_in1k
