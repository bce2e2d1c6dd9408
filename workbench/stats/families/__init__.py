"""Outcome distributions and their link functions."""
