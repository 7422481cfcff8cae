defaults:
  - mirrored
  - _self_

_target_: ltlearn.vision.TurnedClassifier
