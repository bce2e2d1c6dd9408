"""Influence, collinearity, classification and specification tests."""
