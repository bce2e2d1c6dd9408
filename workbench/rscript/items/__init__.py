"""The R code for each table and figure of a report. `registry` maps an item to its writer."""
