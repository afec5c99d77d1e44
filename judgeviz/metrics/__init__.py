"""The one table of metrics, which every page, command and report reads, and the tuner."""
