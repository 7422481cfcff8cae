# The last weights are the model.
