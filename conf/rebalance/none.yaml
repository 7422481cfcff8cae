# The head stays as the main stage leaves it.
