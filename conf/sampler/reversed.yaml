_target_: ltlearn.vision.ReversedSampler
_partial_: true
