"""The Ranges page."""
