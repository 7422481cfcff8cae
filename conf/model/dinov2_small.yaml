# ViT-S/14, trained without labels (Oquab et al. 2023).
defaults:
  - timm
  - _self_

name: vit_small_patch14_dinov2.lvd142m
image_size: 224
