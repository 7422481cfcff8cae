# The views of SimCLR and SupCon on CIFAR. MoCo v2 adds blur: 0.5 on large images.
_target_: ltlearn.vision.ResizedCrop
min_area: 0.2
flip: true
jitter: [0.4, 0.4, 0.4, 0.1]
jitter_chance: 0.8
grey: 0.2
blur: 0.0
