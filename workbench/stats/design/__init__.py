"""Formula terms bound to data, the model's rows, and blocks of the design matrix."""
