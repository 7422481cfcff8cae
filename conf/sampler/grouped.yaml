_target_: ltlearn.vision.GroupedSampler
_partial_: true
group_size: 4
