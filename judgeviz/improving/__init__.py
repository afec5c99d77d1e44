"""Improving a judge's prompt, proving the gain on held-out items, and the judge file that results.

To follow it, read `run.py`, then `split.py`, `search.py` and `proof.py`. A judge file is defined in
`judge_file.py`, and scores new items in `scoring.py`.
"""
