# ViT-B/14, trained without labels (Oquab et al. 2023), at a size that suits small images.
defaults:
  - timm
  - _self_

name: vit_base_patch14_dinov2.lvd142m
image_size: 140
