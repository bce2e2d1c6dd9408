"""The list of a report's blocks, which can be reordered by dragging and by keyboard."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import override

from PySide6.QtCore import QModelIndex, QPersistentModelIndex, QPoint, QSize, Qt, Signal
from PySide6.QtGui import QDropEvent, QFont, QKeyEvent, QPainter
from PySide6.QtWidgets import (
    QListWidget,
    QMenu,
    QStyle,
    QStyledItemDelegate,
    QStyleOptionViewItem,
)

from workbench.gui.widgets import add_menu_item, format_tooltip
from workbench.gui.widgets.callbacks import catch_exceptions
from workbench.gui.widgets.theme import get_colour
from workbench.project.report import BlockId

type _ModelIndex = QModelIndex | QPersistentModelIndex
_MOVE_MODIFIERS = Qt.KeyboardModifier.AltModifier | Qt.KeyboardModifier.ControlModifier
_MOVE_OFFSETS = frozendict({Qt.Key.Key_Up.value: -1, Qt.Key.Key_Down.value: 1})
_MIN_VISIBLE_ROWS = 4
_MAX_DETAIL_PROPORTION = 0.38  # of the row's width
# Lengths in pixels.
_HORIZONTAL_PADDING, _VERTICAL_PADDING, _CORNER_RADIUS = 7, 9, 5


@dataclass(frozen=True)
class ContentsEntry:
    block_id: BlockId
    title: str
    detail: str
    is_heading: bool = False
    has_problem: bool = False


class _EntryDelegate(QStyledItemDelegate):
    def __init__(self, view: ContentsList) -> None:
        super().__init__(view)
        self._view = view

    @override
    def sizeHint(self, option: QStyleOptionViewItem, index: _ModelIndex) -> QSize:
        return QSize(0, self._view.fontMetrics().height() + _VERTICAL_PADDING)

    @override
    @catch_exceptions
    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: _ModelIndex) -> None:
        entry = self._view.entries[index.row()]
        painter.save()
        if option.state & QStyle.StateFlag.State_Selected:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(Qt.PenStyle.NoPen)
            painter.setBrush(get_colour("selected"))
            painter.drawRoundedRect(option.rect, _CORNER_RADIUS, _CORNER_RADIUS)
        rect = option.rect.adjusted(_HORIZONTAL_PADDING, 0, -_HORIZONTAL_PADDING, 0)
        font = QFont(option.font)
        font.setPointSizeF(font.pointSizeF() - 1)
        painter.setFont(font)
        detail = painter.fontMetrics().elidedText(
            entry.detail, Qt.TextElideMode.ElideRight, round(rect.width() * _MAX_DETAIL_PROPORTION)
        )
        painter.setPen(get_colour("danger" if entry.has_problem else "muted"))
        painter.drawText(rect, Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter, detail)
        width = rect.width() - painter.fontMetrics().horizontalAdvance(detail) - _HORIZONTAL_PADDING
        font = QFont(option.font)
        font.setBold(entry.is_heading)
        painter.setFont(font)
        painter.setPen(get_colour("ink"))
        title = painter.fontMetrics().elidedText(entry.title, Qt.TextElideMode.ElideRight, width)
        painter.drawText(rect, Qt.AlignmentFlag.AlignVCenter, title)
        painter.restore()


class ContentsList(QListWidget):
    """Only user input emits its signals. The first argument of each is a block id."""

    block_selected = Signal(int)
    edit_requested = Signal(int)
    move_requested = Signal(int, int)  # with the new index
    removal_requested = Signal(int)

    def __init__(self) -> None:
        super().__init__()
        self.setObjectName("contents")
        self.setAccessibleName("Contents of the report")
        self.setAccessibleDescription("Drag an entry, or press Alt+Up or Alt+Down, to move it.")
        self.setDragDropMode(QListWidget.DragDropMode.InternalMove)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
        self.setItemDelegate(_EntryDelegate(self))
        self.entries: Sequence[ContentsEntry] = ()
        self._is_updating = False
        self.currentRowChanged.connect(self._handle_row_change)
        self.doubleClicked.connect(lambda: self.edit_requested.emit(self._current_block_id))
        self.customContextMenuRequested.connect(self._show_context_menu)

    @property
    def _current_block_id(self) -> BlockId:
        return self.entries[self.currentRow()].block_id

    def show_entries(self, entries: Sequence[ContentsEntry], selected_id: BlockId | None) -> None:
        self._is_updating = True
        while self.count() > len(entries):
            self.takeItem(self.count() - 1)
        self.entries = entries
        self.addItems([""] * (len(entries) - self.count()))
        for index, entry in enumerate(entries):
            self.item(index).setText(f"{entry.title}, {entry.detail}")
            self.item(index).setToolTip(format_tooltip(f"{entry.title}\n{entry.detail}"))
        block_ids = [entry.block_id for entry in entries]
        self.setCurrentRow(block_ids.index(selected_id) if selected_id in block_ids else -1)
        self._is_updating = False
        self.updateGeometry()

    @override
    def sizeHint(self) -> QSize:
        row_height = self.fontMetrics().height() + _VERTICAL_PADDING
        height = max(self.count(), _MIN_VISIBLE_ROWS) * row_height + _VERTICAL_PADDING
        return QSize(super().sizeHint().width(), height)

    def _handle_row_change(self, index: int) -> None:
        if index >= 0 and not self._is_updating:
            self.block_selected.emit(self._current_block_id)

    def _move_current_block(self, offset: int) -> None:
        self.move_requested.emit(self._current_block_id, self.currentRow() + offset)

    def _show_context_menu(self, point: QPoint) -> None:
        if self.currentRow() < 0:
            return
        menu = QMenu(self)
        menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        add_menu_item(menu, "Move up\tAlt+Up", lambda: self._move_current_block(-1))
        add_menu_item(menu, "Move down\tAlt+Down", lambda: self._move_current_block(1))
        add_menu_item(
            menu, "Remove\tDelete", lambda: self.removal_requested.emit(self._current_block_id)
        )
        menu.popup(self.viewport().mapToGlobal(point))

    @override
    def dropEvent(self, event: QDropEvent) -> None:
        """Request the move. The rows change when the report does."""
        point = event.position().toPoint()
        insertion_index = sum(
            self.visualItemRect(self.item(index)).center().y() < point.y()
            for index in range(self.count())
        )
        new_index = insertion_index - (insertion_index > self.currentRow())
        event.setDropAction(Qt.DropAction.IgnoreAction)  # Qt deletes the source row of a move
        event.ignore()
        self.stopAutoScroll()
        self.setState(QListWidget.State.NoState)
        self.viewport().update()
        self.move_requested.emit(self._current_block_id, new_index)

    @override
    def keyPressEvent(self, event: QKeyEvent) -> None:
        if self.currentRow() < 0:
            super().keyPressEvent(event)
        elif event.modifiers() & _MOVE_MODIFIERS and event.key() in _MOVE_OFFSETS:
            self._move_current_block(_MOVE_OFFSETS[event.key()])
        elif event.key() in (Qt.Key.Key_Delete, Qt.Key.Key_Backspace):
            self.removal_requested.emit(self._current_block_id)
        elif event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter, Qt.Key.Key_F2):
            self.edit_requested.emit(self._current_block_id)
        else:
            super().keyPressEvent(event)
