# @package _global_
task: report
run: ??? # a run, or a folder of runs to rank
output: null # report.html in that folder
metric: null # to rank by; by default test/balanced_accuracy for images and test/aucprc for tables
tsne: false # needs the run's images
max_images: 2000 # in the t-SNE map
trust: []
dataset:
  # If the run's data has moved.
  root: null
  lists: null
  image_dir: null
