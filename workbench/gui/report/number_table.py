"""A table whose numbers can be clicked for insertion into a sentence."""

from collections.abc import Callable
from typing import override

from PySide6.QtCore import QEvent, QModelIndex, QPoint, QRect, QRectF, Qt, Signal
from PySide6.QtGui import QMouseEvent, QPainter, QPaintEvent

from workbench.gui.results.table_view import TableView
from workbench.gui.widgets.callbacks import catch_exceptions
from workbench.gui.widgets.theme import get_colour
from workbench.report.cell_keys import TableNumber, TableNumbers

_HIGHLIGHT_RADIUS = 4  # pixels


class NumberTable(TableView):
    number_picked = Signal(object, QPoint)  # a TableNumber, and the global position of its cell
    selection_requested = Signal()

    def __init__(self, is_picking: Callable[[], bool]) -> None:
        """While `is_picking()`, a click on a number leaves the keyboard focus where it is."""
        super().__init__()
        self._is_picking = is_picking
        self.numbers: TableNumbers | None = None
        self._highlight_rect = QRect()
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.setMouseTracking(True)

    def _find_pickable_number(self, index: QModelIndex) -> TableNumber | None:
        if not (self.numbers and self._is_picking()):
            return None
        return self.numbers.by_position.get((index.row(), index.column()))

    def _set_highlight(self, rect: QRect) -> None:
        if rect != self._highlight_rect:
            self._highlight_rect = rect
            is_clickable = rect.isValid() or self.table.selection_setting
            shapes = Qt.CursorShape
            self.viewport().setCursor(
                shapes.PointingHandCursor if is_clickable else shapes.ArrowCursor
            )
            self.viewport().update()

    @override
    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        index = self.indexAt(event.position().toPoint())
        self._set_highlight(
            self.visualRect(index) if self._find_pickable_number(index) else QRect()
        )

    @override
    def leaveEvent(self, event: QEvent) -> None:
        self._set_highlight(QRect())

    @override
    def mousePressEvent(self, event: QMouseEvent) -> None:
        index = self.indexAt(event.position().toPoint())
        if event.button() == Qt.MouseButton.LeftButton and (
            number := self._find_pickable_number(index)
        ):
            position = self.viewport().mapToGlobal(self.visualRect(index).bottomLeft())
            self.number_picked.emit(number, position)
        else:
            self.setFocus(Qt.FocusReason.MouseFocusReason)
            self.selection_requested.emit()
            super().mousePressEvent(event)

    @override
    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        if self.hasFocus():
            super().mouseReleaseEvent(event)

    @override
    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        event.accept()  # the first click has already inserted the number

    @override
    @catch_exceptions
    def paintEvent(self, event: QPaintEvent) -> None:
        if self._highlight_rect.isValid():
            with QPainter(self.viewport()) as painter:
                painter.setRenderHint(QPainter.RenderHint.Antialiasing)
                painter.setPen(get_colour("accent"))
                painter.setBrush(get_colour("tint"))
                rect = QRectF(self._highlight_rect).adjusted(0.5, 0.5, -0.5, -0.5)
                painter.drawRoundedRect(rect, _HIGHLIGHT_RADIUS, _HIGHLIGHT_RADIUS)
        super().paintEvent(event)
