"""Application start-up.

The window shows before numpy or any other large library is imported. Every import that loads
PySide6 is lazy, so that the check for Qt's system libraries runs first.
"""

import gc
import signal
import sys
from pathlib import Path

lazy from PySide6.QtCore import QTimer
lazy from PySide6.QtGui import QIcon
lazy from PySide6.QtWidgets import QApplication

from workbench.files import get_resource_path
from workbench.gui.requirements import check_qt_requirements
lazy from workbench.gui.dialogs.crash import show_crash_report
lazy from workbench.gui.widgets import theme
lazy from workbench.gui.window import open_window

_THREAD_SWITCH_INTERVAL_SECONDS = 0.0002
_GC_INTERVAL_MS = 700
_GC_ALLOCATION_THRESHOLD = 700  # net allocations above which a collection runs
_GC_GENERATION_THRESHOLD = 3  # collections of a generation above which the next one is included


def configure_application(application: QApplication) -> None:
    application.setOrganizationName("regression-workbench")
    application.setApplicationName("workbench")
    application.setApplicationDisplayName("Regression Workbench")
    application.setDesktopFileName("regression-workbench")
    application.setWindowIcon(QIcon(str(get_resource_path("resources", "icon.svg"))))
    theme.install_theme(application)
    # Painting calls into Python often, and each call waits one switch interval for the GIL while
    # a worker thread is busy.
    sys.setswitchinterval(_THREAD_SWITCH_INTERVAL_SECONDS)
    # Garbage collection on a worker thread would destroy Qt objects outside the GUI thread.
    gc.disable()
    gc_timer = QTimer(application, interval=_GC_INTERVAL_MS)
    gc_timer.timeout.connect(_collect_garbage)
    gc_timer.start()


def _collect_garbage() -> None:
    young_count, middle_count, old_count = gc.get_count()
    if young_count > _GC_ALLOCATION_THRESHOLD:
        if old_count > _GC_GENERATION_THRESHOLD:
            gc.collect(2)
        else:
            gc.collect(1 if middle_count > _GC_GENERATION_THRESHOLD else 0)


def launch_application(file: str | None) -> int:
    check_qt_requirements()
    application = QApplication(sys.argv[:1])
    configure_application(application)
    sys.excepthook = lambda _type, error, _traceback: show_crash_report(error)
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    open_window(Path(file) if file else None)
    return application.exec()
