"""Reports that one of a set of files may have been changed by another window or program."""

import os
from collections.abc import Iterable

from PySide6.QtCore import QFileSystemWatcher, QObject
from PySide6.QtGui import QGuiApplication
from PySide6.QtWidgets import QWidget

from workbench.gui.widgets import Handler, create_debounce_timer

_CHANGE_DELAY_MS = 150  # a program writes a file in several operations


def _get_file_version(path: str) -> tuple[int, int] | None:
    try:
        status = os.stat(path)
    except OSError:
        return None
    return status.st_mtime_ns, status.st_size


class FileMonitor(QObject):
    """Also polls when the window is activated: network drives send no change events."""

    def __init__(self, window: QWidget, on_change: Handler) -> None:
        super().__init__(window)
        self._window, self._on_change = window, on_change
        self._versions: dict[str, tuple[int, int] | None] = {}
        self._watcher = QFileSystemWatcher(self)
        self._timer = create_debounce_timer(window, self._report_change, _CHANGE_DELAY_MS)
        self._watcher.fileChanged.connect(lambda: self._timer.start())
        application = QGuiApplication.instance()
        assert isinstance(application, QGuiApplication)
        application.focusWindowChanged.connect(self._poll_files)

    def set_paths(self, paths: Iterable[str]) -> None:
        self._versions = {path: _get_file_version(path) for path in paths}
        if watched_paths := self._watcher.files():
            self._watcher.removePaths(watched_paths)
        if existing_paths := [path for path, version in self._versions.items() if version]:
            self._watcher.addPaths(existing_paths)

    def _poll_files(self) -> None:
        if self._window.isActiveWindow() and any(
            _get_file_version(path) != version for path, version in self._versions.items()
        ):
            self._timer.start()

    def _report_change(self) -> None:
        self.set_paths(list(self._versions))  # replacing a file by renaming ends its watch
        self._on_change()
