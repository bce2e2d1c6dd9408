"""Regression Workbench. `read`, `fit` and `run` are the Python API; see docs/command-line.md."""

# The API import is lazy because the window must open before numpy is imported.
from workbench.errors import UserError
lazy from workbench.api import Result, fit, read, run

__all__ = ["Result", "UserError", "fit", "read", "run"]
