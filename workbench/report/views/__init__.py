"""One module for each view. `workbench.report.registry` registers them."""
