# From scratch, initialised as in the papers.
defaults:
  - timm
  - _self_

name: resnet50.tv_in1k
pretrained: false
options:
  zero_init_last: false
