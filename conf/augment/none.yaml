# The images as they are.
