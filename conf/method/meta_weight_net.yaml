_target_: ltlearn.vision.MetaWeightNetModule
meta_optimizer: sgd # or adam
meta_lr: 1.0e-5
hidden: 100
