_target_: ltlearn.vision.AutoAugment
padding: 4
flip: true
cutout: 16
