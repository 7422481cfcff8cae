title: Pre-training and re-balancing on CIFAR-100-LT at imbalance 100, with ResNet-32
common: dataset=cifar100_lt trainer.max_epochs=20
metrics: [test/accuracy, test/many, test/medium, test/few]
rows:
  CE: experiment=ce
  CE + crt: experiment=ce rebalance=crt
  CE + lws: experiment=ce rebalance=lws
  CE + tau_norm: experiment=ce rebalance=tau_norm
  CE + ncm: experiment=ce rebalance=ncm
  CE + logit_adjust: experiment=ce rebalance=logit_adjust
  CE + rotation: experiment=ce pretrain=rotation
  LDAM-DRW: experiment=ldam_drw
  LDAM-DRW + rotation: experiment=ldam_drw pretrain=rotation
