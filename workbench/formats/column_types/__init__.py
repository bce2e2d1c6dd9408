"""Infers a typed column from the text of its cells."""
