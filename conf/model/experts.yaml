_target_: ltlearn.vision.ExpertResNet
experts: 3
depth: 32
width: 16
