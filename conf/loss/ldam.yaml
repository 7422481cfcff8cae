_target_: ltlearn.vision.LDAMLoss
max_margin: 0.5
scale: ${oc.select:head.scale,1.0}
