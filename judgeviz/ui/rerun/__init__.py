"""The Rerun page."""
