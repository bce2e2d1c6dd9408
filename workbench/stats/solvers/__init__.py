"""Numerical solvers: blockwise QR, least squares and IRLS."""
