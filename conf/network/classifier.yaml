_target_: ltlearn.vision.Classifier
