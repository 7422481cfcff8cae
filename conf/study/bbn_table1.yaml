title: Long-tailed CIFAR with ResNet-32
source: Zhou et al. 2020, Table 1, at 200 epochs
unit: error
rows:
  CE: experiment=ce
  Focal: experiment=focal
  Mixup: experiment=mixup
  Manifold Mixup: experiment=manifold_mixup
  Manifold Mixup with two samplers: experiment=manifold_mixup_two_samplers
  CE-DRW: experiment=ce_drw
  CE-DRS: experiment=ce_drs
  CB-Focal: experiment=cb_focal
  LDAM-DRW: experiment=ldam_drw
  BBN: experiment=bbn
columns:
  cifar10-100: dataset=cifar10_lt dataset.imbalance_ratio=100
  cifar10-50: dataset=cifar10_lt dataset.imbalance_ratio=50
  cifar10-10: dataset=cifar10_lt dataset.imbalance_ratio=10
  cifar100-100: dataset=cifar100_lt dataset.imbalance_ratio=100
  cifar100-50: dataset=cifar100_lt dataset.imbalance_ratio=50
  cifar100-10: dataset=cifar100_lt dataset.imbalance_ratio=10
published:
  CE: [29.64, 25.19, 13.61, 61.68, 56.15, 44.29]
  Focal: [29.62, 23.28, 13.34, 61.59, 55.68, 44.22]
  Mixup: [26.94, 22.18, 12.90, 60.46, 55.01, 41.98]
  Manifold Mixup: [27.04, 22.05, 12.97, 61.75, 56.91, 43.45]
  Manifold Mixup with two samplers: [26.90, 20.79, 13.17, 63.19, 57.95, 43.54]
  CE-DRW: [23.66, 20.03, 12.44, 58.49, 54.71, 41.88]
  CE-DRS: [24.39, 20.19, 12.62, 58.39, 54.52, 41.89]
  CB-Focal: [25.43, 20.73, 12.90, 60.40, 54.83, 42.01]
  LDAM-DRW: [22.97, 18.97, 11.84, 57.96, 53.38, 41.29]
  BBN: [20.18, 17.82, 11.68, 57.44, 52.98, 40.88]
