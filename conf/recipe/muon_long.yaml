# Muon for deep networks and long runs: smaller, more exact steps, and less decay.
defaults:
  - muon
  - _self_

schedule: linear
muon_lr: 0.03
muon_momentum: 0.9
muon_weight_decay: 0.1
muon_steps: 5
