"""Estimators of the coefficients' covariance."""
