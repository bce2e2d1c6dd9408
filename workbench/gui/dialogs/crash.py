"""Shows an unhandled exception as a copyable report, without modifying the project."""

import platform
import traceback

from PySide6.QtWidgets import QApplication, QPlainTextEdit

from workbench.gui.dialogs.base import Dialog
from workbench.gui.widgets import create_button, create_column_layout, create_label

_DIALOG_WIDTH = 680
_DIALOG_HEIGHT = 400


class CrashReportDialog(Dialog):
    def __init__(self, report: str) -> None:
        super().__init__(QApplication.activeWindow(), "Something went wrong", "Carry on")
        self.report_edit = QPlainTextEdit(report, readOnly=True)
        self.report_edit.setAccessibleName("Report")
        message = create_label(
            "That was our fault, not yours. Your work is still here and can be saved. This "
            "report tells the maintainers what happened.",
            wrap=True,
        )
        self.build_layout(
            create_column_layout(message, self.report_edit),
            _DIALOG_WIDTH,
            _DIALOG_HEIGHT,
            create_button("Copy the report", lambda: QApplication.clipboard().setText(report)),
        )
        self.cancel_button.hide()


_open_dialogs: list[CrashReportDialog] = []


def show_crash_report(error: BaseException) -> None:
    report = (
        f"{platform.platform()}, Python "
        f"{platform.python_version()}\n\n{''.join(traceback.format_exception(error))}"
    )
    traceback.print_exception(error)
    # At most one dialog: an exception in a paint handler recurs on every repaint.
    if not _open_dialogs:
        _open_dialogs.append(CrashReportDialog(report))
        _open_dialogs[0].finished.connect(lambda: _open_dialogs.clear())
        _open_dialogs[0].show()
