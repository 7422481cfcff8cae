# MoCo v2 (Chen et al. 2020), with which Yang and Xu pre-train on large images.
defaults:
  - /recipe@recipe: ldam
  - /augment@augment: contrastive
  - _self_

_target_: ltlearn.vision.stages.pretrain.SelfSupervised
length: 2.2222 # times trainer.max_epochs, unless epochs is set: 200 epochs before 90
epochs: null
freeze: false # the backbone, in the main stage
method:
  _target_: ltlearn.vision.MoCoModule
  temperature: 0.2
  queue_size: null # 65,536, or 60% of the images if that is less
  momentum: null # 0.999, or less if an epoch has under 1,000 steps
  norm_groups: 4
augment:
  blur: 0.5
recipe:
  batch_size: 128
  lr: 0.015
  weight_decay: 1.0e-4
  warmup: 0.0
  schedule: cosine
