# @package _global_
# LDAM-DRW with pseudo-labelled images (Yang and Xu 2020).
defaults:
  - ldam_drw
  - override /unlabeled: left_out
