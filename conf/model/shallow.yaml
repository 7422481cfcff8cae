_target_: ltlearn.vision.ShallowNet
widths: [32, 96, 256]
