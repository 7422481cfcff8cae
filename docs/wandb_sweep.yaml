# wandb sweep docs/wandb_sweep.yaml, then the `wandb agent` command that it prints.
method: bayes
metric:
  name: val/balanced_accuracy # never a test figure
  goal: maximize
parameters:
  recipe.lr: {distribution: log_uniform_values, min: 0.01, max: 0.3}
  loss.max_margin: {values: [0.25, 0.5, 0.75]}
command:
  - ${env}
  - ${interpreter}
  - -m
  - ltlearn
  - logger=wandb
  - experiment=ldam_drw
  - dataset=cifar100_lt
  - dataset.max_per_class=400
  - dataset.val_per_class=100
  - ${args_no_hyphens}
program: ltlearn
