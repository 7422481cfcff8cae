title: A pool of five times the labelled images on SVHN-LT
source: Yang and Xu 2020, Table 1b
unit: error
common: dataset=svhn_lt
bases:
  ce100: experiment=ce dataset.imbalance_ratio=100
  ce50: experiment=ce dataset.imbalance_ratio=50
  ce10: experiment=ce dataset.imbalance_ratio=10
rows:
  rho 100 without a pool: dataset.imbalance_ratio=100
  rho 100 rho_U 1: dataset.imbalance_ratio=100 unlabeled=extra unlabeled.teacher=@ce100 unlabeled.imbalance_ratio=1
  rho 100 rho_U 50: dataset.imbalance_ratio=100 unlabeled=extra unlabeled.teacher=@ce100 unlabeled.imbalance_ratio=50
  rho 100 rho_U 100: dataset.imbalance_ratio=100 unlabeled=extra unlabeled.teacher=@ce100 unlabeled.imbalance_ratio=100
  rho 100 rho_U 200: dataset.imbalance_ratio=100 unlabeled=extra unlabeled.teacher=@ce100 unlabeled.imbalance_ratio=200
  rho 50 without a pool: dataset.imbalance_ratio=50
  rho 50 rho_U 1: dataset.imbalance_ratio=50 unlabeled=extra unlabeled.teacher=@ce50 unlabeled.imbalance_ratio=1
  rho 50 rho_U 25: dataset.imbalance_ratio=50 unlabeled=extra unlabeled.teacher=@ce50 unlabeled.imbalance_ratio=25
  rho 50 rho_U 50: dataset.imbalance_ratio=50 unlabeled=extra unlabeled.teacher=@ce50 unlabeled.imbalance_ratio=50
  rho 50 rho_U 100: dataset.imbalance_ratio=50 unlabeled=extra unlabeled.teacher=@ce50 unlabeled.imbalance_ratio=100
  rho 10 without a pool: dataset.imbalance_ratio=10
  rho 10 rho_U 1: dataset.imbalance_ratio=10 unlabeled=extra unlabeled.teacher=@ce10 unlabeled.imbalance_ratio=1
  rho 10 rho_U 5: dataset.imbalance_ratio=10 unlabeled=extra unlabeled.teacher=@ce10 unlabeled.imbalance_ratio=5
  rho 10 rho_U 10: dataset.imbalance_ratio=10 unlabeled=extra unlabeled.teacher=@ce10 unlabeled.imbalance_ratio=10
  rho 10 rho_U 20: dataset.imbalance_ratio=10 unlabeled=extra unlabeled.teacher=@ce10 unlabeled.imbalance_ratio=20
columns:
  CE: experiment=ce
  LDAM-DRW: experiment=ldam_drw
published:
  rho 100 without a pool: [19.98, 16.66]
  rho 100 rho_U 1: [13.02, 11.32]
  rho 100 rho_U 50: [13.73, 11.70]
  rho 100 rho_U 100: [14.65, 11.92]
  rho 100 rho_U 200: [15.04, 12.78]
  rho 50 without a pool: [17.50, 14.59]
  rho 50 rho_U 1: [13.07, 10.98]
  rho 50 rho_U 25: [13.36, 11.14]
  rho 50 rho_U 50: [13.16, 11.26]
  rho 50 rho_U 100: [14.54, 11.51]
  rho 10 without a pool: [11.46, 10.27]
  rho 10 rho_U 1: [10.01, 8.94]
  rho 10 rho_U 5: [10.20, 9.08]
  rho 10 rho_U 10: [10.06, 8.70]
  rho 10 rho_U 20: [10.71, 9.35]
