"""The Python API, which the command line also calls."""

from workbench.api.entry_points import fit, read, run
from workbench.api.result import Result

__all__ = ["Result", "fit", "read", "run"]
