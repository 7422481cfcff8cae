# The paper's pool came from 80 Million Tiny Images, which was withdrawn. A tenth of its labelled images leaves
# enough of CIFAR-10 over for a pool, so the trends are comparable and the levels are not.
title: A pool of five times the labelled images on CIFAR-10-LT, 500 at most per class
source: Yang and Xu 2020, Table 1a, with ten times the images
unit: error
common: dataset=cifar10_lt dataset.max_per_class=500
bases:
  ce100: experiment=ce dataset.imbalance_ratio=100
  ce50: experiment=ce dataset.imbalance_ratio=50
  ce10: experiment=ce dataset.imbalance_ratio=10
rows:
  rho 100 without a pool: dataset.imbalance_ratio=100
  rho 100 rho_U 1: dataset.imbalance_ratio=100 unlabeled=left_out unlabeled.teacher=@ce100 unlabeled.imbalance_ratio=1
  rho 100 rho_U 50: dataset.imbalance_ratio=100 unlabeled=left_out unlabeled.teacher=@ce100 unlabeled.imbalance_ratio=50
  rho 100 rho_U 100: dataset.imbalance_ratio=100 unlabeled=left_out unlabeled.teacher=@ce100 unlabeled.imbalance_ratio=100
  rho 100 rho_U 200: dataset.imbalance_ratio=100 unlabeled=left_out unlabeled.teacher=@ce100 unlabeled.imbalance_ratio=200
  rho 50 without a pool: dataset.imbalance_ratio=50
  rho 50 rho_U 1: dataset.imbalance_ratio=50 unlabeled=left_out unlabeled.teacher=@ce50 unlabeled.imbalance_ratio=1
  rho 50 rho_U 25: dataset.imbalance_ratio=50 unlabeled=left_out unlabeled.teacher=@ce50 unlabeled.imbalance_ratio=25
  rho 50 rho_U 50: dataset.imbalance_ratio=50 unlabeled=left_out unlabeled.teacher=@ce50 unlabeled.imbalance_ratio=50
  rho 50 rho_U 100: dataset.imbalance_ratio=50 unlabeled=left_out unlabeled.teacher=@ce50 unlabeled.imbalance_ratio=100
  rho 10 without a pool: dataset.imbalance_ratio=10
  rho 10 rho_U 1: dataset.imbalance_ratio=10 unlabeled=left_out unlabeled.teacher=@ce10 unlabeled.imbalance_ratio=1
  rho 10 rho_U 5: dataset.imbalance_ratio=10 unlabeled=left_out unlabeled.teacher=@ce10 unlabeled.imbalance_ratio=5
  rho 10 rho_U 10: dataset.imbalance_ratio=10 unlabeled=left_out unlabeled.teacher=@ce10 unlabeled.imbalance_ratio=10
  rho 10 rho_U 20: dataset.imbalance_ratio=10 unlabeled=left_out unlabeled.teacher=@ce10 unlabeled.imbalance_ratio=20
columns:
  CE: experiment=ce
  LDAM-DRW: experiment=ldam_drw
published:
  rho 100 without a pool: [29.64, 22.97]
  rho 100 rho_U 1: [17.48, 14.96]
  rho 100 rho_U 50: [18.42, 15.18]
  rho 100 rho_U 100: [18.74, 15.33]
  rho 100 rho_U 200: [20.06, 15.55]
  rho 50 without a pool: [25.19, 19.06]
  rho 50 rho_U 1: [16.79, 14.33]
  rho 50 rho_U 25: [16.88, 14.70]
  rho 50 rho_U 50: [18.36, 14.93]
  rho 50 rho_U 100: [19.94, 15.24]
  rho 10 without a pool: [13.61, 11.84]
  rho 10 rho_U 1: [10.22, 8.72]
  rho 10 rho_U 5: [10.48, 8.24]
  rho 10 rho_U 10: [10.86, 8.68]
  rho 10 rho_U 20: [11.04, 8.97]
