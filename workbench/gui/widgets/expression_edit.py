"""A text editor for formulas and expressions that autocompletes variable and function names."""

import re
from collections.abc import Iterable
from typing import override

from PySide6.QtCore import QStringListModel, Qt, Signal
from PySide6.QtGui import QKeyEvent, QTextCursor
from PySide6.QtWidgets import QCompleter, QPlainTextEdit

from workbench.language.functions import FUNCTIONS
from workbench.language.tree import format_identifier

_MAX_VISIBLE_LINES = 5
_VERTICAL_PADDING = 14
_POPUP_WIDTH = 240


class ExpressionEdit(QPlainTextEdit):
    submitted = Signal()

    def __init__(self, accessible_name: str, min_line_count: int = 2) -> None:
        super().__init__()
        self.setAccessibleName(accessible_name)
        self.setTabChangesFocus(True)
        self._min_line_count = min_line_count
        self._update_height()
        self.document().documentLayout().documentSizeChanged.connect(self._update_height)
        self._completions = QStringListModel(self)
        self._completer = QCompleter(self._completions, self)
        self._completer.setWidget(self)
        self._completer.setCaseSensitivity(Qt.CaseSensitivity.CaseInsensitive)
        self._completer.activated.connect(self._insert_completion)

    def _update_height(self) -> None:
        line_count = max(
            self._min_line_count, min(int(self.document().size().height()), _MAX_VISIBLE_LINES)
        )
        self.setFixedHeight(self.fontMetrics().lineSpacing() * line_count + _VERTICAL_PADDING)

    def set_variable_names(self, names: Iterable[str]) -> None:
        self._completions.setStringList([*names, *(f"{name}(" for name in FUNCTIONS)])

    def _get_completion_prefix(self) -> str:
        """Return the partial identifier before the cursor, or "" inside quotes."""
        cursor = self.textCursor()
        cursor.movePosition(QTextCursor.MoveOperation.StartOfBlock, QTextCursor.MoveMode.KeepAnchor)
        text_before_cursor = cursor.selectedText()
        is_in_quotes = any(text_before_cursor.count(quote) % 2 for quote in "\"'`")
        return "" if is_in_quotes else re.split(r"[^\w.]", text_before_cursor)[-1]

    def _insert_completion(self, completion: str) -> None:
        cursor = self.textCursor()
        cursor.movePosition(
            QTextCursor.MoveOperation.Left,
            QTextCursor.MoveMode.KeepAnchor,
            len(self._get_completion_prefix()),
        )
        cursor.insertText(
            completion
            if completion[:-1] in FUNCTIONS and completion[-1] == "("
            else format_identifier(completion)
        )

    @override
    def keyPressEvent(self, event: QKeyEvent) -> None:
        popup, key = self._completer.popup(), Qt.Key
        assert popup is not None
        if popup.isVisible() and event.key() in (
            key.Key_Return,
            key.Key_Enter,
            key.Key_Tab,
            key.Key_Escape,
        ):
            event.ignore()  # the QCompleter handles these keys
            return
        if event.key() in (key.Key_Return, key.Key_Enter):
            self.submitted.emit()
            return
        super().keyPressEvent(event)
        prefix = self._get_completion_prefix()
        self._completer.setCompletionPrefix(prefix)
        if (
            event.text()
            and len(prefix) > 1
            and self._completer.completionCount()
            and prefix not in self._completions.stringList()
        ):
            popup_rect = self.cursorRect()
            popup_rect.setWidth(_POPUP_WIDTH)
            self._completer.complete(popup_rect)
            popup.setCurrentIndex(self._completer.completionModel().index(0, 0))
        else:
            popup.hide()
