# ResNet-18 with one block in each stage, from scratch.
defaults:
  - timm
  - _self_

name: resnet18.tv_in1k
pretrained: false
options:
  layers: [1, 1, 1, 1]
  zero_init_last: false
