"""Classifiers for imbalanced tables, with scikit-learn's interface."""
