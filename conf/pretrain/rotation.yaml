# Rotation prediction on the training images (Yang and Xu 2020).
defaults:
  - /recipe@recipe: ldam
  - _self_

_target_: ltlearn.vision.stages.pretrain.SelfSupervised
length: 1.0 # times trainer.max_epochs, unless epochs is set
epochs: null
freeze: false # the backbone, in the main stage
method:
  _target_: ltlearn.vision.SSPRotationModule
augment: ${oc.select:augment,null}
recipe:
  batch_size: ${recipe.batch_size}
  lr: ${recipe.lr}
