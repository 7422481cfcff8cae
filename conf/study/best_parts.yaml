title: The best recipe with one part left out, at half its length, on a small CIFAR-100-LT (50 down to 5)
common: >-
  experiment=best trainer.max_epochs=75 evaluation.validate_every=75
  dataset=cifar100_lt dataset.max_per_class=50 dataset.imbalance_ratio=10 dataset.val_per_class=50
metrics: [val/accuracy]
rows:
  As it is:
  No turns: network=mirrored method=loss_reweight head.scale=16
  No AutoAugment or Cutout: augment=crop_flip
