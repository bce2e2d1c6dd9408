"""Dataset transformations. Each step has an implementation, a description and R code."""
