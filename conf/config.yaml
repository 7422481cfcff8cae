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
  sweep:
    dir: ${oc.select:output_dir,.}
    subdir: ${hydra.job.num}
  help:
    app_name: ltlearn
    template: |
      ltlearn: learning from imbalanced data

        python -m ltlearn                                    the demo
        python -m ltlearn experiment=bbn dataset=cifar100_lt
        python -m ltlearn experiment=ldam_drw dataset=cifar10_lt dataset.imbalance_ratio=50
        python -m ltlearn -m experiment=ce,bbn seed=0,1,2    a sweep
        python -m ltlearn experiment=bbn --cfg job           every key of a run
        python -m ltlearn --config-dir my_conf ...           add your own configs

      Choose with group=name, and set a key with key=value:

      $APP_CONFIG_GROUPS
