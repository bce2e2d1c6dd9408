"""Run as a script: edit a project in the window, press Save, and kill the process part-way.

Arguments: the test's directory, the file to open, the formula to enter, and a key of KILL_POINTS.
"""

import os
import sys
import threading
from pathlib import Path

import psutil
from PySide6.QtCore import QSettings
from PySide6.QtWidgets import QApplication

from driver import WindowDriver
from workbench import files
from workbench.gui import launch
from workbench.gui.controllers import recovery_controller, save_controller
from workbench.project import stored_data

# For each point: the job queue, and the function at whose first call on it the process is killed.
KILL_POINTS = {
    "autosaving the data": ("autosave", stored_data, "_write_parquet"),
    "writing the data": ("write", stored_data, "_build_codebook_entry"),
    "before the rename": ("write", os, "fsync"),
    "after the rename": ("write", files, "_sync_directory"),
}


def install_kill_point(queue_name, module, function_name):
    original_function = getattr(module, function_name)

    def kill_process(*arguments):
        if threading.current_thread().name.startswith(queue_name):
            psutil.Process().kill()
        return original_function(*arguments)

    setattr(module, function_name, kill_process)


def run_session(directory, input_path, formula, kill_point):
    launch.configure_application(QApplication([]))
    QSettings.setDefaultFormat(QSettings.Format.IniFormat)
    QSettings.setPath(QSettings.Format.IniFormat, QSettings.Scope.UserScope, str(directory / "ini"))
    recovery_controller.get_recovery_directory = lambda: directory / "recovery"
    recovery_controller.AUTOSAVE_DELAY_MS = 10**6  # so that only Save autosaves the data
    files.get_journal_directory = lambda: directory / "journal"
    save_controller.prompt_save_path = lambda *_: directory / "work" / "p.workbench"
    driver = WindowDriver()
    driver.open_file(input_path)
    driver.enter_formula(formula)
    install_kill_point(*KILL_POINTS[kill_point])
    driver.click_button("Save")


if __name__ == "__main__":
    run_session(Path(sys.argv[1]), Path(sys.argv[2]), *sys.argv[3:])
