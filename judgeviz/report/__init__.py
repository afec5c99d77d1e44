"""The HTML report, and CSV for spreadsheets."""
