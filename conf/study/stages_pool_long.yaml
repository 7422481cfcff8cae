# As stages_pool, with a teacher that has time to fit its images, and with an easier task on which it errs less.
title: A balanced pool of five times the labelled images (500 down to 10), with CE and ResNet-8
common: experiment=ce dataset.max_per_class=500 dataset.imbalance_ratio=50 model.depth=8 recipe.batch_size=64
metrics: [test/accuracy, test/many, test/medium, test/few, unlabeled/accuracy]
bases:
  ce: dataset=cifar10_lt
  fashion: dataset=fashion_mnist_lt trainer.max_epochs=60
rows:
  CIFAR-10 for 200 epochs: dataset=cifar10_lt
  CIFAR-10 + pool for 60: dataset=cifar10_lt unlabeled=left_out unlabeled.imbalance_ratio=1 unlabeled.teacher=@ce trainer.max_epochs=60
  Fashion-MNIST for 60 epochs: dataset=fashion_mnist_lt trainer.max_epochs=60
  Fashion-MNIST + pool for 30: dataset=fashion_mnist_lt unlabeled=left_out unlabeled.imbalance_ratio=1 unlabeled.teacher=@fashion trainer.max_epochs=30
