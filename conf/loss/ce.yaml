_target_: ltlearn.vision.CrossEntropyLoss
