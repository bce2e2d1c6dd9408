"""The manual, installed as `workbench.docs` so that Help works offline."""
