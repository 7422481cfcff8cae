_target_: ltlearn.vision.BalancedSoftmaxLoss
tau: 1.0
