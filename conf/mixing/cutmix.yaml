_target_: ltlearn.vision.Mixup
alpha: 1.0
layers: [patch]
