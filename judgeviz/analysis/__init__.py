"""A study in; tables, findings and verdicts out."""
