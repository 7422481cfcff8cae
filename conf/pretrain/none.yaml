# The main stage starts from the model's own first weights.
