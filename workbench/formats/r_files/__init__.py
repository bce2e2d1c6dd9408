"""Reader for R's .rda and .rds files."""
