"""The model, with no I/O: scales, conditions, ratings, reviews and the study that holds them."""
