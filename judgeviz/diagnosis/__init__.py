"""The five studies of judge bias: their tables, and what each table says."""
