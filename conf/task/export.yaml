# @package _global_
task: export
run: ???
output: model.onnx
trust: [] # your own classes that the model may be rebuilt from
prior: null # as in task=predict
trained_prior: null
