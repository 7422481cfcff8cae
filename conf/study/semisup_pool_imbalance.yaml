# The paper's pool came from 80 Million Tiny Images, which was withdrawn. A tenth of its labelled images leaves
# enough of CIFAR-10 over for a pool, so the trends are comparable and the levels are not.
title: Imbalance rho_U of the pool, at rho = 50 and a relevance of 60%
source: Yang and Xu 2020, Table 1a, with ten times the images; their Figure 3 is a plot without figures
common: experiment=ce dataset=cifar10_lt dataset.max_per_class=500 dataset.imbalance_ratio=50
unit: error
figure: lines
rows:
  no pool: unlabeled=none
  rho_U 1: unlabeled=left_out unlabeled.relevance=0.6 unlabeled.imbalance_ratio=1
  rho_U 25: unlabeled=left_out unlabeled.relevance=0.6 unlabeled.imbalance_ratio=25
  rho_U 50: unlabeled=left_out unlabeled.relevance=0.6 unlabeled.imbalance_ratio=50
  rho_U 100: unlabeled=left_out unlabeled.relevance=0.6 unlabeled.imbalance_ratio=100
published:
  no pool: 25.19
