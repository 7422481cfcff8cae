defaults:
  - csv

wandb:
  _target_: ltlearn.runs.loggers.wandb.WandbLogger
  project: ltlearn
  entity: null
  group: null # by default the sweep or study
  upload_model: true
