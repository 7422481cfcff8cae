# @package _global_
task: predict
run: ???
input: ??? # a table; or an image, a folder, a pattern or a list of them
output: predictions.csv
trust: [] # your own classes that the model may be rebuilt from
# Images.
top_k: 1
prior: null # of deployment: uniform, train, {cat:9,dog:1}, or a CSV file of class,count
trained_prior: null # that the model's probabilities assume; by default, what its method implies
skip_unreadable: false
precision: auto # or 32-true
device: auto
# Tables: only for a file that is ambiguous.
encoding: null
decimal: null # point or comma
day_first: null
