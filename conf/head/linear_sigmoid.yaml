_target_: ltlearn.vision.LinearHead
init: sigmoid_prior
