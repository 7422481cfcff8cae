_target_: ltlearn.vision.LinearHead
init: he
