"""A study in, typed results out, with a package for each question that people ask."""
