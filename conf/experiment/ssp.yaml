# @package _global_
# LDAM-DRW after self-supervised pre-training (Yang and Xu 2020).
defaults:
  - ldam_drw
  - override /pretrain: rotation
