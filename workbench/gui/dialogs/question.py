"""A modal question with one button for each answer, and Cancel."""

from collections.abc import Sequence

from PySide6.QtCore import Qt, QTimer
from PySide6.QtWidgets import QMessageBox, QPushButton, QWidget

from workbench.gui.widgets import Handler

_MIN_TEXT_WIDTH = 400
_TEXT_MARGIN = 20

type Answer = tuple[str, QMessageBox.ButtonRole, Handler]


def create_message_box(parent: QWidget, title: str, text: str) -> QMessageBox:
    message_box = QMessageBox(parent)
    message_box.setWindowTitle(title)
    message_box.setTextFormat(Qt.TextFormat.PlainText)
    message_box.setText(text)
    # QMessageBox takes the style sheet's minimum width for the text's, and clips a longer line.
    width = max(_MIN_TEXT_WIDTH, message_box.fontMetrics().horizontalAdvance(text) + _TEXT_MARGIN)
    message_box.setStyleSheet(f"QLabel#qt_msgbox_label {{ min-width: {width}px; }}")
    return message_box


def prompt_question(parent: QWidget, title: str, text: str, answers: Sequence[Answer]) -> None:
    """Call the handler of the answer that the user selects. The first answer is the default."""
    message_box = create_message_box(parent, title, text)
    message_box.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    message_box.setStandardButtons(QMessageBox.StandardButton.Cancel)
    buttons = [QPushButton(label) for label, _, _ in answers]
    buttons[0].setObjectName("primary")
    for button, (_, role, _) in zip(buttons, answers, strict=True):
        message_box.addButton(button, role)
    message_box.setDefaultButton(buttons[0])

    def handle_finished() -> None:
        for button, (_, _, handler) in zip(buttons, answers, strict=True):
            if button is message_box.clickedButton():
                # Deferred: a file dialog's event loop would delete `message_box` in its signal.
                QTimer.singleShot(0, parent, handler)

    message_box.finished.connect(handle_finished)
    message_box.open()
