_target_: ltlearn.vision.inverse_frequency_weights
power: 1.0
