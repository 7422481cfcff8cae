_target_: ltlearn.vision.SigmoidFocalLoss
gamma: 1.0
