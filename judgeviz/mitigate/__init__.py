"""Fixes, recipes and the tuner, from stored scores and probabilities.

To follow the tuner, read `tuner.py`, then `pool.py`, `candidates.py` and `search.py`, or `price.py`
for the cheapest judge. A recipe is defined in `recipe.py`, learnt in `fitting.py` and run in
`scoring.py`.
"""
