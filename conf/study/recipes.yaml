title: ltlearn's own recipes on CIFAR-100-LT at imbalance 100
common: dataset=cifar100_lt
metrics: [test/accuracy, test/many, test/medium, test/few, test/ece]
rows:
  best: experiment=best
  pretrained: experiment=pretrained
  pretrained_quick: experiment=pretrained_quick
