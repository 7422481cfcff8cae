title: The fast recipe with one part changed, at half its length, on CIFAR-100-LT (400 down to 4)
common: experiment=fast dataset=cifar100_lt dataset.max_per_class=400 dataset.val_per_class=100 evaluation.validate_every=8 trainer.max_epochs=8
metrics: [val/accuracy, val/many, val/medium, val/few]
rows:
  As it is:
  SGD in place of Muon: recipe=kang recipe.lr=0.1 recipe.warmup=0.05
  No logit adjustment: loss.tau=0
  No smoothing: loss.smoothing=0
  Linear head: head=linear_default_init ~head.scale
  No mirroring: network.mirror=false
  With weight averaging: averaging=ema averaging.window=0.05
