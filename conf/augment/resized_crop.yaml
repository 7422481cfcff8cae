_target_: ltlearn.vision.ResizedCrop
min_area: 0.08
flip: true
jitter: [0.0, 0.0, 0.0, 0.0] # brightness, contrast, saturation, hue
