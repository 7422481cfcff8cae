_target_: ltlearn.vision.OLTRModule
first_stage: 0.6
feature_rate: 0.1
centroid_weight: 0.01
reject_below: 0.1
open_set: null # a folder of images of other classes, for the F-measure
