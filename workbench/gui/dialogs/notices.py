"""A scrolling list of messages with their buttons, for more messages than banners can show."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QWidget

from workbench.gui.dialogs.base import Dialog
from workbench.gui.widgets import (
    Handler,
    NoteBox,
    create_column_layout,
    create_container,
    create_scroll_area,
)

_DIALOG_WIDTH = 760
_DIALOG_HEIGHT = 520


@dataclass(frozen=True)
class Notice:
    text: str
    tone: str
    buttons: Sequence[tuple[str, Handler]] = ()


class NoticeDialog(Dialog):
    def __init__(self, parent: QWidget, title: str, notices: Sequence[Notice]) -> None:
        super().__init__(parent, title, "Close")
        self._scroll_area = create_scroll_area(QWidget())
        self.build_layout(create_column_layout(self._scroll_area), _DIALOG_WIDTH, _DIALOG_HEIGHT)
        self.cancel_button.hide()
        self.set_notices(notices)

    def set_notices(self, notices: Sequence[Notice]) -> None:
        note_boxes = [NoteBox() for _ in notices]
        for note_box, notice in zip(note_boxes, notices, strict=True):
            # Deferred, because a handler can replace the button that called it.
            buttons = [
                (label, partial(QTimer.singleShot, 0, self, handler))
                for label, handler in notice.buttons
            ]
            note_box.show_note(notice.text, notice.tone, buttons=buttons)
        scroll_position = self._scroll_area.verticalScrollBar().value()
        self._scroll_area.setWidget(create_container(create_column_layout(*note_boxes, None)))
        self._scroll_area.verticalScrollBar().setValue(scroll_position)
