_target_: ltlearn.vision.MirroredClassifier
mirror: ${oc.select:augment.flip,false} # only where training mirrors too
