title: What range loss and its batches each do on CIFAR-100-LT (400 down to 4), with ResNet-8
common: dataset=cifar100_lt dataset.max_per_class=400 dataset.val_per_class=20 model.depth=8 trainer.max_epochs=10
metrics: [val/accuracy]
rows:
  CE: experiment=ce
  CE, grouped batches: experiment=ce sampler=grouped
  Range loss at 0.05: experiment=range_loss
  Range loss at 0.2: experiment=range_loss method.feature_loss.intra_weight=0.2 method.feature_loss.inter_weight=0.2
  Range loss at 0.2, grouped batches: experiment=range_loss method.feature_loss.intra_weight=0.2 method.feature_loss.inter_weight=0.2 sampler=grouped
