"""From a table to the roles that are proposed for its columns.

A column takes one on evidence: the user says so, an export's schema does, or its name and its
values both fit. A doubt that would change a figure is a question.
"""
