title: Self-supervised pre-training on ImageNet-LT
source: Yang and Xu 2020, Table 3
unit: error
common: dataset=imagenet_lt
rows:
  CE: experiment=ce
  CE + SSP: experiment=ce pretrain=moco
  Balanced CE: experiment=resample
  Balanced CE + SSP: experiment=resample pretrain=moco
  OLTR: experiment=oltr
  OLTR + SSP: experiment=oltr pretrain=moco
  cRT: experiment=ce rebalance=crt
  cRT + SSP: experiment=ce rebalance=crt pretrain=moco
columns:
  ResNet-10: model=resnet10
  ResNet-50: model=resnet50
published:
  CE: [65.2, 61.6]
  CE + SSP: [64.1, 54.4]
  Balanced CE: [62.9, 59.7]
  Balanced CE + SSP: [61.6, 52.4]
  OLTR: [64.4, 62.6]
  OLTR + SSP: [62.3, 53.9]
  cRT: [58.2, 52.7]
  cRT + SSP: [56.8, 48.7]
