"""The line edits for a cell and for a column's name."""

from typing import override

from PySide6.QtCore import QEvent, Qt, Signal
from PySide6.QtGui import QFocusEvent, QKeyEvent, QKeySequence
from PySide6.QtWidgets import QApplication, QLineEdit, QWidget

_KEY = Qt.Key
ENTER_KEYS = (_KEY.Key_Return, _KEY.Key_Enter)
TAB_KEYS = (_KEY.Key_Tab, _KEY.Key_Backtab)
_COMMIT_KEYS = (*ENTER_KEYS, *TAB_KEYS, _KEY.Key_Up, _KEY.Key_Down)
_CARET_KEYS = (_KEY.Key_Left, _KEY.Key_Right)
_MODIFIER_KEYS = (_KEY.Key_Control, _KEY.Key_Shift, _KEY.Key_Alt, _KEY.Key_Meta)
_TEMPORARY_FOCUS_REASONS = (Qt.FocusReason.PopupFocusReason, Qt.FocusReason.ActiveWindowFocusReason)


def has_clipboard_range() -> bool:
    """Whether the clipboard holds more than one cell."""
    text = QApplication.clipboard().text().rstrip("\r\n")
    return "\t" in text or "\n" in text


class CellEditor(QLineEdit):
    """Reports a commit during the key event, so the next key cannot reach a closing editor."""

    commit_requested = Signal(object)  # the QKeyEvent that moves the cursor afterwards, or None
    cancel_requested = Signal()
    range_paste_requested = Signal()
    focus_lost = Signal()

    def __init__(self, parent: QWidget, name: str) -> None:
        super().__init__(parent)
        self.is_overwriting = False  # opened by typing, so Left and Right move to another cell
        self.setAccessibleName(name)
        self.setStyleSheet("padding: 0 5px; border-radius: 0; min-height: 0")

    @override
    def event(self, event: QEvent) -> bool:
        if not isinstance(event, QKeyEvent):
            return super().event(event)
        if event.type() == QEvent.Type.ShortcutOverride:
            return self._handle_shortcut_override(event)
        if event.type() != QEvent.Type.KeyPress:
            return super().event(event)
        if event.key() in _COMMIT_KEYS or (self.is_overwriting and event.key() in _CARET_KEYS):
            self.commit_requested.emit(event)
        elif event.key() == _KEY.Key_Escape:
            self.cancel_requested.emit()
        elif event.matches(QKeySequence.StandardKey.Paste) and has_clipboard_range():
            self.range_paste_requested.emit()
        else:
            return super().event(event)
        event.accept()
        return True

    @override
    def focusOutEvent(self, event: QFocusEvent) -> None:
        super().focusOutEvent(event)
        if event.reason() not in _TEMPORARY_FOCUS_REASONS:
            self.focus_lost.emit()

    def _handle_shortcut_override(self, event: QKeyEvent) -> bool:
        """Commit before a window command such as Save, so that the command sees the text."""
        super().event(event)
        is_command = event.modifiers() & Qt.KeyboardModifier.ControlModifier
        if event.key() == _KEY.Key_Escape:
            event.accept()
        elif is_command and not event.isAccepted() and event.key() not in _MODIFIER_KEYS:
            self.commit_requested.emit(None)
        return True
