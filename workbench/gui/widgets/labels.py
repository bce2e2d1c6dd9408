"""Widgets that show a line or a paragraph of plain text."""

from collections.abc import Sequence
from functools import partial
from typing import override

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QPainter, QPaintEvent
from PySide6.QtWidgets import (
    QFrame,
    QLabel,
    QPushButton,
)

from workbench.gui.widgets.factories import (
    Handler,
    create_button,
    create_column_layout,
    create_label,
    escape_mnemonic,
    format_tooltip,
    set_label_text,
)
from workbench.gui.widgets.flow_widget import FlowWidget

_ELIDED_LABEL_MIN_WIDTH = 24


class ElidedLabel(QLabel):
    """A single-line label that elides its text and shows the full text as its tooltip."""

    def __init__(self, style: str = "") -> None:
        super().__init__()
        self.setObjectName(style)
        self.setTextFormat(Qt.TextFormat.PlainText)

    @override
    def setText(self, text: str) -> None:
        super().setText(text)
        self.setToolTip(format_tooltip(text))

    @override
    def minimumSizeHint(self) -> QSize:
        return QSize(
            min(_ELIDED_LABEL_MIN_WIDTH, self.sizeHint().width()),
            super().minimumSizeHint().height(),
        )

    @override
    def paintEvent(self, event: QPaintEvent) -> None:
        text = self.fontMetrics().elidedText(
            self.text(), Qt.TextElideMode.ElideMiddle, self.width() + 1
        )
        QPainter(self).drawText(self.rect(), self.alignment() | Qt.AlignmentFlag.AlignVCenter, text)


class NoteBox(QFrame):
    """A message with a button for each suggested fix."""

    def __init__(self) -> None:
        super().__init__()
        self.title, self.text = create_label(style="strong", wrap=True), create_label(wrap=True)
        self._buttons = FlowWidget()
        self._handlers: Sequence[Handler] = ()
        self._button_pool: list[QPushButton] = []
        self._layout = create_column_layout(self.title, self.text, self._buttons, spacing=4)
        self.setLayout(self._layout)

    def show_note(
        self, text: str, tone: str, title: str = "", buttons: Sequence[tuple[str, Handler]] = ()
    ) -> None:
        if tone != self.property("tone"):
            self.setProperty("tone", tone)
            self.text.setObjectName("muted" if tone == "plain" else "")
            self._layout.setContentsMargins(*((0, 0, 0, 0) if tone == "plain" else (13, 9, 13, 10)))
            for styled_widget in (self, self.title, self.text):
                styled_widget.style().unpolish(styled_widget)
                styled_widget.style().polish(styled_widget)
        set_label_text(self.title, title)
        self.text.setText(text)
        self._handlers = [handler for _, handler in buttons]
        while len(self._button_pool) < len(buttons):
            self._button_pool.append(
                create_button("", partial(self._handle_click, len(self._button_pool)))
            )
        for widget, (caption, _) in zip(self._button_pool, buttons, strict=False):
            widget.setText(escape_mnemonic(caption))
        self._buttons.set_widgets(self._button_pool[: len(buttons)])

    def _handle_click(self, index: int) -> None:
        self._handlers[index]()
