"""Each module prints its figures: run it with `python -m benchmarks.NAME`."""
