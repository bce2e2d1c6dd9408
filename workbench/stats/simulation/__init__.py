"""Repeated samples from a fitted linear model."""
