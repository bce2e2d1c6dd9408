"""View content, independent of Qt: converts fits to tables, figures and notes."""
