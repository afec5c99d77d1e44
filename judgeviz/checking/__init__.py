"""Checking a judge in one step: the experiments that fill its scorecard, planned and run."""
