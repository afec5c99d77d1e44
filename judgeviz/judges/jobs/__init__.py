"""Runs in the background, which outlive the dashboard."""
