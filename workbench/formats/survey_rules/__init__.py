"""Rules applied after any reader: missing-value codes, answer scales and weights."""
