"""The dialog base class: a title, a body layout, and Cancel and OK buttons."""

from typing import override

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QDialog, QLayout, QWidget

from workbench.gui.widgets import create_button, create_column_layout, create_row_layout
from workbench.gui.widgets.focus import move_focus

# Pixels of the screen that a dialog leaves for the window frame.
_SCREEN_MARGIN_X = 20
SCREEN_MARGIN_Y = 60


class Dialog(QDialog):
    def __init__(self, parent: QWidget | None, title: str, ok_text: str) -> None:
        super().__init__(parent)
        self.setWindowTitle(title)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.ok_button, self.cancel_button = (
            create_button(ok_text, self.accept, "primary"),
            create_button("Cancel", self.reject),
        )

    @override
    def focusNextPrevChild(self, forward: bool) -> bool:
        return move_focus(self, forward)

    def build_layout(self, body: QLayout, width: int, height: int, *extra_buttons: QWidget) -> None:
        """Put `body` above the buttons; resize to `width` × `height`, limited to the screen."""
        layout = create_column_layout(
            body,
            create_row_layout(*extra_buttons, None, self.cancel_button, self.ok_button),
            margins=(16, 14, 16, 14),
            spacing=12,
        )
        layout.setStretch(0, 1)
        self.setLayout(layout)
        self.ok_button.setDefault(True)
        screen_rect = self.screen().availableGeometry()
        self.resize(
            min(width, screen_rect.width() - _SCREEN_MARGIN_X),
            min(height, screen_rect.height() - SCREEN_MARGIN_Y),
        )
