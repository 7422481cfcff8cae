_target_: ltlearn.vision.MemoryClassifier
attention: true
grid: 8 # the side of the backbone's last map: 7 for a ResNet at 224 pixels
