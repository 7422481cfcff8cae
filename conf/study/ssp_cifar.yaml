# The authors' repository calls the CB-CE + SSP row balanced sampling, so it runs as experiment=resample.
title: Self-supervised pre-training on long-tailed CIFAR with ResNet-32
source: Yang and Xu 2020, Table 2, at 200 epochs
unit: error
rows:
  CE: experiment=ce
  CB-CE: experiment=cb_ce
  CB-CE + SSP: experiment=resample pretrain=rotation
  Focal: experiment=focal
  CB-Focal: experiment=cb_focal
  CB-Focal + SSP: experiment=cb_focal pretrain=rotation
  CE-DRW: experiment=ce_drw
  CE-DRS: experiment=ce_drs
  CE-DRW + SSP: experiment=ce_drw pretrain=rotation
  LDAM: experiment=ldam
  LDAM-DRW: experiment=ldam_drw
  LDAM-DRW + SSP: experiment=ldam_drw pretrain=rotation
columns:
  cifar10-100: dataset=cifar10_lt dataset.imbalance_ratio=100
  cifar10-50: dataset=cifar10_lt dataset.imbalance_ratio=50
  cifar10-10: dataset=cifar10_lt dataset.imbalance_ratio=10
  cifar100-100: dataset=cifar100_lt dataset.imbalance_ratio=100
  cifar100-50: dataset=cifar100_lt dataset.imbalance_ratio=50
  cifar100-10: dataset=cifar100_lt dataset.imbalance_ratio=10
published:
  CE: [29.64, 25.19, 13.61, 61.68, 56.15, 44.29]
  CB-CE: [27.63, 21.95, 13.23, 61.44, 55.45, 42.88]
  CB-CE + SSP: [23.47, 19.60, 11.57, 56.94, 52.91, 41.94]
  Focal: [29.62, 23.29, 13.34, 61.59, 55.68, 44.22]
  CB-Focal: [25.43, 20.73, 12.90, 60.40, 54.83, 42.01]
  CB-Focal + SSP: [22.90, 18.74, 11.75, 57.03, 53.12, 41.16]
  CE-DRW: [24.94, 21.10, 13.57, 59.49, 55.31, 43.78]
  CE-DRS: [25.53, 21.39, 13.73, 59.62, 55.46, 43.95]
  CE-DRW + SSP: [23.04, 19.93, 12.66, 57.21, 53.57, 41.77]
  LDAM: [26.65, 23.18, 13.04, 60.40, 55.03, 43.09]
  LDAM-DRW: [22.97, 19.06, 11.84, 57.96, 53.85, 41.29]
  LDAM-DRW + SSP: [22.17, 17.87, 11.47, 56.57, 52.89, 41.09]
