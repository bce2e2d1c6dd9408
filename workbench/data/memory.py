"""Checks the size of a planned allocation against the available memory."""

lazy import psutil

from workbench.errors import UserError

_MIN_CHECKED_BYTES = 2**26
_BYTES_PER_GB = 1e9


def require_memory(required_bytes: float, description: str) -> None:
    """Raise UserError, naming `description`, if `required_bytes` exceeds the available memory."""
    if required_bytes < _MIN_CHECKED_BYTES:
        return
    available_bytes = psutil.virtual_memory().available
    if required_bytes > available_bytes:
        raise UserError(
            f"{description} needs about {required_bytes / _BYTES_PER_GB:,.1f} GB of memory, "
            f"but only {available_bytes / _BYTES_PER_GB:,.1f} GB is available."
        )
