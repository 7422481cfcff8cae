# So few images need more epochs and smaller batches to give a teacher worth asking.
title: A balanced pool of five times the labelled images on CIFAR-10-LT (500 down to 10), with ResNet-32
common: dataset=cifar10_lt dataset.max_per_class=500 dataset.imbalance_ratio=50 trainer.max_epochs=40 recipe.batch_size=64
metrics: [test/accuracy, test/many, test/medium, test/few, unlabeled/accuracy]
rows:
  CE: experiment=ce
  CE + pool: experiment=ce unlabeled=left_out unlabeled.imbalance_ratio=1
  LDAM-DRW: experiment=ldam_drw
  LDAM-DRW + pool: experiment=ldam_drw unlabeled=left_out unlabeled.imbalance_ratio=1
