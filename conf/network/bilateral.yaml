_target_: ltlearn.vision.BilateralClassifier
