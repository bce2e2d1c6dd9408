"""Generation of an R script that reproduces the results of an analysis."""
