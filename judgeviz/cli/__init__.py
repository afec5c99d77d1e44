"""The `judgeviz` command, a file for each of its commands."""
