"""Data entry: the project changes for typed cells, rows and columns."""
