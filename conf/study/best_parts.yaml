title: The best recipe with one part left out, for 20 epochs, on a small CIFAR-100-LT (50 down to 5)
common: >-
  experiment=best trainer.max_epochs=20 evaluation.validate_every=20
  dataset=cifar100_lt dataset.max_per_class=50 dataset.imbalance_ratio=10 dataset.val_per_class=50
metrics: [val/accuracy]
rows:
  As it is:
  One expert: model.experts=1
  No AutoAugment or Cutout: augment=crop_flip
