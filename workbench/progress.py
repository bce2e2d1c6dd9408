"""Progress and cancellation state, stored in a context variable instead of passed as arguments."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass

from workbench.errors import JobCancelledError


@dataclass
class ProgressState:
    """The worker writes `stage` and `fraction`; any thread may read them and set `is_cancelled`."""

    stage: str = ""
    fraction: float | None = None
    is_cancelled: bool = False


_current_state: ContextVar[ProgressState | None] = ContextVar("progress_state", default=None)


@contextmanager
def track_progress(state: ProgressState) -> Iterator[None]:
    """Make `state` the target of `report_progress` in the current context."""
    token = _current_state.set(state)
    try:
        report_progress()
        yield
    finally:
        _current_state.reset(token)


def report_progress(fraction: float | None = None, stage: str = "") -> None:
    """Record the completed `fraction` of `stage`. Raises JobCancelledError after cancellation."""
    state = _current_state.get()
    if state is None:
        return
    if state.is_cancelled:
        raise JobCancelledError
    if stage:
        state.stage = stage
    if stage or fraction is not None:
        state.fraction = fraction
