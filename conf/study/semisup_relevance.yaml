# The paper's pool came from 80 Million Tiny Images, which was withdrawn. A tenth of its labelled images leaves
# enough of CIFAR-10 over for a pool, so the trends are comparable and the levels are not.
title: Share of relevant images in the pool, at rho = rho_U = 50
source: Yang and Xu 2020, Table 1a, with ten times the images; their Figure 2 is a plot without figures
common: experiment=ce dataset=cifar10_lt dataset.max_per_class=500 dataset.imbalance_ratio=50
unit: error
figure: lines
rows:
  no pool: unlabeled=none
  0%: unlabeled=left_out unlabeled.imbalance_ratio=50 unlabeled.relevance=0.0
  20%: unlabeled=left_out unlabeled.imbalance_ratio=50 unlabeled.relevance=0.2
  40%: unlabeled=left_out unlabeled.imbalance_ratio=50 unlabeled.relevance=0.4
  60%: unlabeled=left_out unlabeled.imbalance_ratio=50 unlabeled.relevance=0.6
  80%: unlabeled=left_out unlabeled.imbalance_ratio=50 unlabeled.relevance=0.8
  100%: unlabeled=left_out unlabeled.imbalance_ratio=50 unlabeled.relevance=1.0
published:
  no pool: 25.19
  100%: 18.36
