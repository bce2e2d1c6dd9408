"""Statistics of the variables, which need no model."""
