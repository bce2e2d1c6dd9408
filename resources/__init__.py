"""Examples, icons and the style sheet, installed as `workbench.resources`."""
