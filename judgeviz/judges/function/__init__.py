"""Python functions as judges."""
