"""One module for each estimator, and the registry that selects one for a model."""
