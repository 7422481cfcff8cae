defaults:
  - manifold
  - _self_

sampler:
  _target_: ltlearn.vision.ReversedSampler
  _partial_: true
