"""Quantities derived from a fit: predictions, effects, means and hypotheses."""
