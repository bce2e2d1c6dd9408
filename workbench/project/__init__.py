"""The immutable Project: its settings, the computation of its results, and its storage."""
