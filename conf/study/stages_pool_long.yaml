# As stages_pool, but with time for the teacher to fit its images. A small network keeps that cheap.
title: The same pool with ResNet-8, 200 epochs without it and 60 with it
common: dataset=cifar10_lt dataset.max_per_class=500 dataset.imbalance_ratio=50 model.depth=8 recipe.batch_size=64
metrics: [test/accuracy, test/many, test/medium, test/few, unlabeled/accuracy]
bases:
  ce: experiment=ce
  ldam_drw: experiment=ldam_drw
rows:
  CE: experiment=ce
  CE + pool: experiment=ce unlabeled=left_out unlabeled.imbalance_ratio=1 unlabeled.teacher=@ce trainer.max_epochs=60
  LDAM-DRW: experiment=ldam_drw
  LDAM-DRW + pool: experiment=ldam_drw unlabeled=left_out unlabeled.imbalance_ratio=1 unlabeled.teacher=@ldam_drw trainer.max_epochs=60
