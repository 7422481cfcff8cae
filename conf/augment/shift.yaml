_target_: ltlearn.vision.CropFlip
padding: 1
flip: false
