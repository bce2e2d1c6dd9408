"""Exception handling that keeps an error in a Qt override from crashing the process."""

import sys
import traceback
from collections.abc import Callable
from functools import partial, wraps

from PySide6.QtCore import QTimer


def catch_exceptions[**P, T](method: Callable[P, T]) -> Callable[P, T | None]:
    """Decorate an override that processes user data so that it returns None on an exception.

    The exception goes to `sys.excepthook` from the event loop. PySide 6.12 can crash when an
    exception such as IndexError propagates out of an override nested in another override.
    """

    @wraps(method)
    def call_method(*args: P.args, **kwargs: P.kwargs) -> T | None:
        try:
            return method(*args, **kwargs)
        except Exception as error:
            # The frames reference the QPainter, which Qt destroys before the timer fires.
            traceback.clear_frames(error.__traceback__)
            QTimer.singleShot(0, partial(sys.excepthook, type(error), error, error.__traceback__))
            return None

    return call_method
