"""The parser for formulas and expressions, and a syntax tree that deparses to R code."""
