"""The command palette: a popup that finds a view, command, model or variable by name."""

from collections.abc import Sequence
from typing import override

from PySide6.QtCore import QModelIndex, QPersistentModelIndex, QPoint, QSize, Qt
from PySide6.QtGui import QKeyEvent, QPainter
from PySide6.QtWidgets import (
    QFrame,
    QLineEdit,
    QListWidget,
    QStyle,
    QStyledItemDelegate,
    QStyleOptionViewItem,
    QWidget,
)

from workbench.errors import quote_text
from workbench.gui.commands.search import PaletteEntry, SearchResult, search_entries
from workbench.gui.widgets import create_column_layout, create_label, set_label_text
from workbench.gui.widgets.callbacks import catch_exceptions
from workbench.gui.widgets.theme import get_colour

_MAX_RESULTS = 100
_MAX_VISIBLE_ROWS = 12
# Lengths in pixels.
_WIDTH = 640
_TOP_OFFSET = 64
_ROW_PADDING = 12
_TEXT_SPACING = 10
_CATEGORY_WIDTH = 84
_ROW_STEPS = frozendict(
    {
        Qt.Key.Key_Up: -1,
        Qt.Key.Key_Down: 1,
        Qt.Key.Key_PageUp: -_MAX_VISIBLE_ROWS,
        Qt.Key.Key_PageDown: _MAX_VISIBLE_ROWS,
    }
)

type ModelIndex = QModelIndex | QPersistentModelIndex


class _ResultDelegate(QStyledItemDelegate):
    def __init__(self, palette: CommandPalette) -> None:
        super().__init__(palette)
        self._palette = palette

    @override
    def sizeHint(self, option: QStyleOptionViewItem, index: ModelIndex) -> QSize:
        return QSize(_CATEGORY_WIDTH, option.fontMetrics.height() + _ROW_PADDING)

    @override
    @catch_exceptions
    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: ModelIndex) -> None:
        result, metrics = self._palette.results[index.row()], option.fontMetrics
        entry, alignment = result.entry, Qt.AlignmentFlag.AlignVCenter
        if option.state & QStyle.StateFlag.State_Selected:
            painter.fillRect(option.rect, get_colour("selected"))
        rect = option.rect.adjusted(_TEXT_SPACING, 0, -_TEXT_SPACING, 0)
        painter.setPen(get_colour("muted"))
        painter.drawText(rect, alignment, entry.category)
        painter.drawText(rect, alignment | Qt.AlignmentFlag.AlignRight, entry.shortcut)
        rect.adjust(
            _CATEGORY_WIDTH, 0, -metrics.horizontalAdvance(entry.shortcut) - _TEXT_SPACING, 0
        )
        for text, colour in ((entry.title, "ink"), (result.alias, "accent")):
            painter.setPen(get_colour(colour if entry.handler else "muted"))
            elided_text = metrics.elidedText(text, Qt.TextElideMode.ElideRight, rect.width())
            painter.drawText(rect, alignment, elided_text)
            rect.adjust(metrics.horizontalAdvance(text) + _TEXT_SPACING, 0, 0, 0)


class CommandPalette(QFrame):
    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent, Qt.WindowType.Popup)
        self.setObjectName("palette")
        self.setAccessibleName("Command palette")
        self.setFixedWidth(_WIDTH)
        self._window = parent
        self._entries: Sequence[PaletteEntry] = ()
        self.results: list[SearchResult] = []
        self.search_edit = QLineEdit(
            placeholderText="A view, command or variable. Try anova, margins or crosstab"
        )
        self.search_edit.setAccessibleName("Find a view or command")
        self.search_edit.textChanged.connect(self._update_results)
        self.list_widget = QListWidget()
        self.list_widget.setAccessibleName("Matches")
        self.list_widget.setItemDelegate(_ResultDelegate(self))
        self.list_widget.setUniformItemSizes(True)
        self.list_widget.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.list_widget.setMouseTracking(True)
        self.list_widget.entered.connect(self.list_widget.setCurrentIndex)
        self.list_widget.clicked.connect(lambda index: self._execute_result(index.row()))
        self._message_label = create_label(style="muted", wrap=True)
        self._message_label.setContentsMargins(_TEXT_SPACING, 4, _TEXT_SPACING, 4)
        self.list_widget.currentRowChanged.connect(self._update_message)
        self.setLayout(
            create_column_layout(
                self.search_edit, self.list_widget, self._message_label, margins=(8, 8, 8, 8)
            )
        )

    def show_entries(self, entries: Sequence[PaletteEntry]) -> None:
        self._entries = entries
        self.search_edit.clear()
        self._update_results()
        self.move(
            self._window.mapToGlobal(QPoint((self._window.width() - _WIDTH) // 2, _TOP_OFFSET))
        )
        self.show()
        self.search_edit.setFocus()

    def _update_results(self) -> None:
        query, list_widget = self.search_edit.text(), self.list_widget
        list_widget.setCurrentRow(-1)
        list_widget.clear()
        self.results = search_entries(self._entries, query)[:_MAX_RESULTS]
        list_widget.addItems(
            [f"{result.entry.title}, {result.entry.category}" for result in self.results]
        )
        list_widget.setCurrentRow(0)
        list_widget.setVisible(bool(self.results))
        row_height = self.fontMetrics().height() + _ROW_PADDING
        list_widget.setFixedHeight(row_height * min(len(self.results), _MAX_VISIBLE_ROWS))
        self._update_message()

    def _update_message(self) -> None:
        """Say that nothing matches, or why the current entry is unavailable."""
        current_row = self.list_widget.currentRow()
        if not self.results:
            message = f"Nothing matches {quote_text(self.search_edit.text())}."
        else:
            message = self.results[current_row].entry.explanation if current_row >= 0 else ""
        set_label_text(self._message_label, message)
        self.setFixedHeight(self.sizeHint().height())

    def _execute_result(self, index: int) -> None:
        if self.results and (handler := self.results[index].entry.handler):
            self.hide()
            handler()

    @override
    def keyPressEvent(self, event: QKeyEvent) -> None:
        current_row = self.list_widget.currentRow()
        if event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            self._execute_result(current_row)
        elif step := _ROW_STEPS.get(Qt.Key(event.key())):
            self.list_widget.setCurrentRow(min(max(current_row + step, 0), len(self.results) - 1))
        else:
            super().keyPressEvent(event)
