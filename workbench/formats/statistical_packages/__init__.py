"""Readers for Stata, SPSS, SAS and jamovi files."""
