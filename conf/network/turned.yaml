_target_: ltlearn.vision.TurnedClassifier
mirror: ${oc.select:augment.flip,false} # only where training mirrors too
