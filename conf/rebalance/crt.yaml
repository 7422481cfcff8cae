# Classifier re-training (Kang et al. 2020): a new head on the frozen backbone, from class-balanced batches.
defaults:
  - /recipe@recipe: ldam
  - /sampler@sampler: class_aware
  - _self_

_target_: ltlearn.vision.stages.rebalance.RetrainHead
length: 0.15 # times trainer.max_epochs, unless epochs is set
min_steps: 250 # likewise
epochs: null
update_statistics: true # of batch norm
recipe:
  batch_size: ${recipe.batch_size}
  lr: ${recipe.lr}
  weight_decay: ${recipe.weight_decay}
  warmup: 0.0
  schedule: cosine
