title: Mixing, meta-learning, transfer and metric learning on CIFAR-100-LT at imbalance 100, with ResNet-32
common: dataset=cifar100_lt trainer.max_epochs=20
metrics: [test/accuracy, test/many, test/medium, test/few]
rows:
  CE: experiment=ce
  Mixup: experiment=mixup
  Manifold Mixup: experiment=manifold_mixup
  Manifold Mixup with two samplers: experiment=manifold_mixup_two_samplers
  Meta-Weight-Net: experiment=meta_weight_net
  OLTR: experiment=oltr
  Range loss: experiment=range_loss
  FTL: experiment=ftl
  SupCon + cRT: experiment=supcon
  BCL: experiment=bcl
