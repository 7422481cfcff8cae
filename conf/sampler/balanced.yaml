_target_: ltlearn.vision.ClassBalancedSampler
_partial_: true
