"""The GUI. This package computes no statistics, and only worker threads process whole columns."""
