_target_: ltlearn.vision.RangeLossModule
feature_loss:
  _target_: ltlearn.vision.RangeLoss
  ranges: 2
  margin: 0.5 # as a share of the batch's mean squared distance
  intra_weight: 0.05
  inter_weight: 0.05
