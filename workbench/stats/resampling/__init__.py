"""Cross-validation and the folds that it uses."""
