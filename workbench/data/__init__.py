"""Datasets and the steps that transform them."""
