"""Scores worked out from a model's answers."""
