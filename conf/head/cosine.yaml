_target_: ltlearn.vision.CosineHead
scale: 30.0
