"""Readers, one module for each input format. `registry.read_file` dispatches to them."""
