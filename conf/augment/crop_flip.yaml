_target_: ltlearn.vision.CropFlip
padding: 4
flip: true
