_target_: ltlearn.vision.ExpertResNet
experts: 3
depth: 20
width: 16
