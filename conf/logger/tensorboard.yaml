defaults:
  - csv

tensorboard:
  _target_: ltlearn.runs.loggers.tensorboard.TensorBoardLogger
