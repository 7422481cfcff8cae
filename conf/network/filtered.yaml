_target_: ltlearn.vision.FilteredClassifier
