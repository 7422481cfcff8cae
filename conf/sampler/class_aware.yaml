_target_: ltlearn.vision.ClassAwareSampler
_partial_: true
per_visit: 4
