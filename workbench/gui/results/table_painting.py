"""Paints the header and the cells of a TableView."""

from typing import Protocol, override

from PySide6.QtCore import (
    QRect,
    QSize,
    Qt,
)
from PySide6.QtGui import QFont, QFontMetrics, QPainter
from PySide6.QtWidgets import (
    QHeaderView,
    QStyledItemDelegate,
    QStyleOptionViewItem,
    QWidget,
)

from workbench.gui.results.column_metrics import (
    CELL_PADDING,
    can_wrap_cell,
    get_cell,
    get_left_padding,
)
from workbench.gui.results.table_model import ModelIndex
from workbench.gui.widgets.callbacks import catch_exceptions
from workbench.gui.widgets.theme import get_colour
from workbench.report.items import Cell, Table, get_cell_text

_ALIGN_LEFT = Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter
_ALIGN_RIGHT = Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter


class TableStyle(Protocol):
    """The state of a table's view that painting reads."""

    regular_font: QFont
    bold_font: QFont
    font_metrics: QFontMetrics
    is_wrapped: bool
    has_keyboard_focus: bool
    current_row: int

    @property
    def table(self) -> Table: ...

    def compute_right_padding(self, cell: Cell, column_index: int) -> int: ...


class TableHeader(QHeaderView):
    def __init__(self, view: TableStyle, parent: QWidget) -> None:
        super().__init__(Qt.Orientation.Horizontal, parent)
        self._view, self.preferred_height = view, 0
        self.wrapped_titles: list[str] = []  # empty unless the header has two lines

    @override
    def sizeHint(self) -> QSize:
        return QSize(10, self.preferred_height)

    @override
    @catch_exceptions
    def paintSection(self, painter: QPainter, area: QRect, section: int) -> None:
        table = self._view.table
        if section >= len(table.header):
            return
        painter.setFont(self._view.bold_font)
        painter.setPen(get_colour("ink"))
        text_rect, is_text = (
            area.adjusted(CELL_PADDING if section else 0, 1, -CELL_PADDING, 0),
            section in table.text_columns,
        )
        if not is_text:
            text_rect.adjust(0, 0, -self._view.compute_right_padding("", section), 0)
        titles = self.wrapped_titles if section < len(self.wrapped_titles) else table.header
        text = "\n".join(
            painter.fontMetrics().elidedText(
                line, Qt.TextElideMode.ElideMiddle, text_rect.width() + 2
            )
            for line in titles[section].split("\n")
        )
        painter.drawText(text_rect, _ALIGN_LEFT if is_text else _ALIGN_RIGHT, text)
        painter.drawLine(area.topLeft(), area.topRight())
        painter.setPen(get_colour("muted"))
        painter.drawLine(area.bottomLeft(), area.bottomRight())


class CellDelegate(QStyledItemDelegate):
    def __init__(self, view: TableStyle, parent: QWidget) -> None:
        super().__init__(parent)
        self._view = view

    @override
    @catch_exceptions
    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: ModelIndex) -> None:
        view, row_index, column_index, rect = self._view, index.row(), index.column(), option.rect
        table = view.table
        row = table.rows[row_index]
        if (row.key and row.key == table.selected_key) or (
            view.has_keyboard_focus and row_index == view.current_row
        ):
            painter.fillRect(rect, get_colour("tint"))
        painter.setPen(get_colour("ink"))
        if row_index == len(table.rows) - 1:
            painter.drawLine(rect.bottomLeft(), rect.bottomRight())
        if row.style == "ruled" or (row_index == 0 and not table.header):
            painter.setPen(get_colour("muted" if row_index else "ink"))
            painter.drawLine(rect.topLeft(), rect.topRight())
        if not (cell := get_cell(row, column_index)):
            return
        painter.setPen(get_colour("muted" if row.style == "quiet" else "ink"))
        painter.setFont(view.bold_font if row.style == "strong" else view.regular_font)
        if column_index in table.text_columns:
            text_rect = rect.adjusted(get_left_padding(row, column_index), 0, -CELL_PADDING, 0)
            text = get_cell_text(cell)
            if not (view.is_wrapped and can_wrap_cell(row, column_index)):
                text = view.font_metrics.elidedText(
                    text, Qt.TextElideMode.ElideMiddle, text_rect.width() + 2
                )
            painter.drawText(
                text_rect,
                _ALIGN_LEFT | Qt.TextFlag.TextWordWrap if view.is_wrapped else _ALIGN_LEFT,
                text,
            )
        else:
            painter.drawText(
                rect.adjusted(
                    0,
                    0,
                    -CELL_PADDING - view.compute_right_padding(cell, column_index),
                    0,
                ),
                _ALIGN_RIGHT,
                get_cell_text(cell),
            )
