# @package _global_
# Any other override on the command line, such as trainer.max_epochs=20, goes to each run.
defaults:
  - _self_
  - /study: ???

task: study
output_dir: null # outputs/studies/<study>
study:
  title: Study
  source: the published figures
  common: null # overrides for every run
  rows: null # label: overrides
  columns: null
  bases: null # name: overrides, of runs that a cell names as key=@name
  seeds: [0]
  metrics: [test/accuracy]
  unit: percent # or error, or fraction
  published: null # row: one figure for each column
  figure: null # lines, heatmap, tsne or hardness_bins
  seconds_per_run: null # for tables, whose runs are not timed beforehand
  only_rows: null
  only_columns: null
  at_once: 1 # runs that share the cores or the card
  dry_run: false # only estimate, and tabulate what has finished
