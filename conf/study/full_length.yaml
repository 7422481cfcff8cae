title: The published recipes at their full 200 epochs on CIFAR-100-LT at imbalance 100, with ResNet-32
source: the best test epochs of Cao et al. 2019, Zhou et al. 2020, and Yang and Xu 2020
common: dataset=cifar100_lt
metrics: [test/accuracy, test/many, test/medium, test/few, test/ece]
rows:
  CE: experiment=ce
  LDAM-DRW: experiment=ldam_drw
  BBN: experiment=bbn
  LDAM-DRW + rotation: experiment=ldam_drw pretrain=rotation
  CE + crt: experiment=ce rebalance=crt
  CE + lws: experiment=ce rebalance=lws
  CE + tau_norm: experiment=ce rebalance=tau_norm
  CE + ncm: experiment=ce rebalance=ncm
  CE + logit_adjust: experiment=ce rebalance=logit_adjust
published:
  CE: [38.32]
  LDAM-DRW: [42.04]
  BBN: [42.56]
  LDAM-DRW + rotation: [43.43]
