title: Features on CIFAR-10-LT, without and with self-supervised pre-training
source: Yang and Xu 2020, Table 2; the picture is their Figure 4
common: experiment=ce dataset=cifar10_lt
unit: error
figure: tsne
rows:
  CE: pretrain=none
  CE + SSP: pretrain=rotation
published:
  CE: 29.64
