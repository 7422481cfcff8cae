# @package _global_
# Focal loss (Lin et al. 2017).
defaults:
  - override /loss: focal
