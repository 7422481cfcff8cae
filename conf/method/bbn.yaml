_target_: ltlearn.vision.BBNModule
adaptor: parabolic_decay
horizon: 1.0
