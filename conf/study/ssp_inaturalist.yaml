title: Self-supervised pre-training on iNaturalist 2018
source: Yang and Xu 2020, Table 4
unit: error
common: dataset=inaturalist2018
rows:
  CE: experiment=ce
  CE + SSP: experiment=ce pretrain=moco
  Balanced CE: experiment=resample
  Balanced CE + SSP: experiment=resample pretrain=moco
  LDAM-DRW: experiment=ldam_drw
  LDAM-DRW + SSP: experiment=ldam_drw pretrain=moco
  cRT: experiment=ce rebalance=crt
  cRT + SSP: experiment=ce rebalance=crt pretrain=moco
columns:
  ResNet-50: model=resnet50
published:
  CE: [39.3]
  CE + SSP: [35.6]
  Balanced CE: [36.5]
  Balanced CE + SSP: [34.1]
  LDAM-DRW: [35.4]
  LDAM-DRW + SSP: [33.7]
  cRT: [34.8]
  cRT + SSP: [31.9]
