_target_: ltlearn.vision.WeightAverage
window: 0.02 # a fraction of the run
