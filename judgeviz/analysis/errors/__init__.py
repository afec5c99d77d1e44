"""Where a judge is wrong, and what sways it."""
