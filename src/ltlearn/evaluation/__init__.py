"""Figures from counts and scores, and how they are shown. Never imports torch."""
