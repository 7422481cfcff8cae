"""Backbones map images to features, heads map features to logits, and a classifier joins the two."""
