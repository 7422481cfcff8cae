defaults:
  - _self_
  - task: train
  - override hydra/job_logging: none
  - override hydra/hydra_logging: default

# The run folder is ltlearn's own, so Hydra writes nothing into it.
hydra:
  output_subdir: null
  job:
    name: ltlearn
    chdir: false
  run:
    dir: .
