# @package _global_
# Any other override goes to each run. Those that name several values are searched:
# loss=ce,focal  'method.k_bins=range(2,30)'  'recipe.lr=tag(log,interval(0.01,0.3))'
task: search
output_dir: outputs/${ltlearn.new_name:}
search:
  metric: null # by default val/balanced_accuracy for images and val/aucprc for tables
  trials: 20
  seed: 0 # of the search; the runs have their own
