_target_: ltlearn.vision.ShuffleSampler
_partial_: true
