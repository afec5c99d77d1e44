"""Each kind of file as a table of text cells."""
