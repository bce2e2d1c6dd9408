"""Readers for delimited text and spreadsheets, which locate the header and the data rows."""
