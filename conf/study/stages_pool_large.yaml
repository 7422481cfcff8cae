# As stages_pool, with half of the paper's labelled images and not a tenth. CIFAR-10 then has a pool of 3.5 times as many.
title: A balanced pool on CIFAR-10-LT (2,500 down to 50), with CE and ResNet-8
common: experiment=ce dataset=cifar10_lt dataset.max_per_class=2500 dataset.imbalance_ratio=50 model.depth=8 recipe.batch_size=64
metrics: [test/accuracy, test/many, test/medium, unlabeled/accuracy]
bases:
  ce: trainer.max_epochs=40
rows:
  CE for 40 epochs: trainer.max_epochs=40
  CE + pool for 20: unlabeled=left_out unlabeled.imbalance_ratio=1 unlabeled.size=3.5 unlabeled.teacher=@ce trainer.max_epochs=20
