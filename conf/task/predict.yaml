# @package _global_
task: predict
run: ???
input: ???
output: predictions.csv
trust: [] # your own classes that the model may be rebuilt from
# Only for a file that is ambiguous.
encoding: null
decimal: null # point or comma
day_first: null
