title: The best recipe with one part changed, at depth 14 for 30 epochs, on CIFAR-100-LT (125 down to 5)
common: >-
  experiment=best model.depth=14 trainer.max_epochs=30 evaluation.validate_every=30
  dataset=cifar100_lt dataset.max_per_class=125 dataset.imbalance_ratio=25 dataset.val_per_class=100
metrics: [val/accuracy, val/many, val/medium, val/few]
rows:
  As it is:
  One expert: model.experts=1
  No AutoAugment or Cutout: augment=crop_flip
  SGD in place of Muon: recipe=kang recipe.lr=0.05 recipe.warmup=0.05
