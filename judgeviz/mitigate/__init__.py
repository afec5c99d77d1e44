"""Fixes, recipes and the tuner, from stored scores and probabilities."""
