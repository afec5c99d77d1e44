"""What other ranges, option orders and noise show of a condition, as evidence for findings."""
