_target_: ltlearn.vision.FocalLoss
gamma: 1.0
