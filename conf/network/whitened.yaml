_target_: ltlearn.vision.WhitenedClassifier
