_target_: ltlearn.vision.SquashedCosineHead
scale: 16.0
