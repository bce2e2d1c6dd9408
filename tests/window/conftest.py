import gc

import pytest
from PySide6.QtCore import QSettings

from driver import WindowDriver
from workbench import files
from workbench.gui import launch
from workbench.gui import window as window_module
from workbench.gui.controllers import recovery_controller


@pytest.fixture(scope="session")
def application(qapp):
    launch.configure_application(qapp)
    yield qapp
    # On the offscreen platform, Qt frees the clipboard after the interpreter has shut down, which
    # crashes the process if the clipboard still holds a copied table.
    qapp.clipboard().clear()
    gc.enable()


@pytest.fixture
def driver(application, qtbot, tmp_path, monkeypatch):
    """Yield a WindowDriver with temporary settings and recovery directories.

    An unhandled exception in a worker thread fails the test.
    """
    QSettings.setDefaultFormat(QSettings.Format.IniFormat)
    QSettings.setPath(
        QSettings.Format.IniFormat, QSettings.Scope.UserScope, str(tmp_path / "settings")
    )
    monkeypatch.setattr(
        recovery_controller, "get_recovery_directory", lambda: tmp_path / "recovery"
    )
    monkeypatch.setattr(files, "get_journal_directory", lambda: tmp_path / "journal")
    worker_exceptions = []
    monkeypatch.setattr(window_module, "show_crash_report", worker_exceptions.append)
    window_driver = WindowDriver()
    yield window_driver
    window_driver.close_window()
    if worker_exceptions:
        raise worker_exceptions[0]


@pytest.fixture
def open_driver(driver):
    """Yield a function that opens a further window, which shares the settings of `driver`."""
    drivers = []

    def open_another_window():
        drivers.append(WindowDriver())
        drivers[-1].wait_until_idle()
        return drivers[-1]

    yield open_another_window
    for window_driver in drivers:
        window_driver.close_window()
