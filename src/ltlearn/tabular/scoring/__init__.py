"""Fitted classifiers as plain arrays: quick to score, and saved without a pickle."""
