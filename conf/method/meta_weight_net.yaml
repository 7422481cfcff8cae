_target_: ltlearn.vision.MetaWeightNetModule
meta_lr: 1.0e-3
hidden: 100
