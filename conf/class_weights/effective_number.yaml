_target_: ltlearn.vision.effective_number_weights
beta: 0.9999
