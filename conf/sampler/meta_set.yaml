_target_: ltlearn.vision.MetaSetSampler
_partial_: true
per_class: 10
