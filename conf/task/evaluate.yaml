# @package _global_
task: evaluate
run: ???
input: null # new labelled images or rows; by default the run's own test split
output_dir: outputs/${ltlearn.new_name:}
trust: [] # your own classes that the model or the data may be rebuilt from
dataset:
  # If the run's own data has moved.
  root: null
  lists: null
  # How to read `input`.
  image_dir: null
  path_column: null
  label_column: null
  skip_unreadable: null
  target: null
# Images, as in task=predict.
prior: null
trained_prior: null
device: auto
# Tables: only for a file that is ambiguous.
encoding: null
decimal: null
day_first: null
