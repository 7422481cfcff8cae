_target_: ltlearn.vision.SmoothedBalancedSoftmaxLoss
tau: 1.0
smoothing: 0.2
