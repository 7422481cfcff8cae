# ConvNeXt-T (Liu et al. 2022), trained on the labels of ImageNet-22k.
defaults:
  - timm
  - _self_

name: convnext_tiny.fb_in22k
image_size: 128
