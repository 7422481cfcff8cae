_target_: ltlearn.vision.CifarResNet
depth: 32
width: 16
