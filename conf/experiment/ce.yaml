# @package _global_
# Plain cross-entropy.
defaults:
  - override /loss: ce
