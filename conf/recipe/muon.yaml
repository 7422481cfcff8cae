# Muon for the hidden layers, and SGD for the rest.
defaults:
  - ldam
  - _self_

_target_: ltlearn.vision.MuonRecipe
drop_last: true # Muon would take a full step on the few images left over
nesterov: true
weight_decay: 5.0e-4
warmup: 0.05
warmup_start: 0.0
warmup_stairs: null
schedule: cosine
muon_lr: 0.05
muon_momentum: 0.85
muon_weight_decay: 0.2
muon_steps: 3
