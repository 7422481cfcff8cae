# @package _global_
# Bilateral-branch network with cumulative learning (Zhou et al. 2020).
defaults:
  - override /method: bbn
  - override /network: bilateral
  - override /head: linear_default_init
  - override /sampler: reversed
  - override /small_recipe: bbn
  - override /large_recipe: bbn_large
