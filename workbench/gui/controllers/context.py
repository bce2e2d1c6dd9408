"""The services that a window provides to its controllers."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from PySide6.QtWidgets import QWidget

from workbench.gui.chrome.status import Banners, StatusBar
from workbench.gui.jobs import JobScheduler


@dataclass(frozen=True)
class WindowContext:
    parent: QWidget  # the top-level widget, which owns dialogs and timers
    jobs: JobScheduler
    status: StatusBar
    banners: Banners
    open_new_window: Callable[[Path], object]
