title: The fast recipe, unchanged, on other splits and data sets
source: BBN with ResNet-32 at 200 epochs (Zhou et al. 2020, Table 1)
common: experiment=fast
rows:
  CIFAR-10-LT 100: dataset=cifar10_lt
  CIFAR-10-LT 50: dataset=cifar10_lt dataset.imbalance_ratio=50
  CIFAR-10-LT 10: dataset=cifar10_lt dataset.imbalance_ratio=10
  CIFAR-100-LT 50: dataset=cifar100_lt dataset.imbalance_ratio=50
  CIFAR-100-LT 10: dataset=cifar100_lt dataset.imbalance_ratio=10
  Fashion-MNIST-LT 100: dataset=fashion_mnist_lt
published:
  CIFAR-10-LT 100: [79.82]
  CIFAR-10-LT 50: [82.18]
  CIFAR-10-LT 10: [88.32]
  CIFAR-100-LT 50: [47.02]
  CIFAR-100-LT 10: [59.12]
