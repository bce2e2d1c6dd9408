"""The data grid. Only visible cells are formatted, so painting time is independent of size."""

from typing import override

import numpy as np
from PySide6.QtCore import (
    QEvent,
    QItemSelectionModel,
    QRect,
    QSize,
    Qt,
)
from PySide6.QtGui import QFontMetrics, QPainter
from PySide6.QtWidgets import (
    QHeaderView,
    QStyle,
    QStyledItemDelegate,
    QStyleOptionViewItem,
    QTableView,
)

from workbench.data.arrays import Bools, Ints
from workbench.data.dataset import Dataset
from workbench.gui.widgets.callbacks import catch_exceptions
from workbench.gui.widgets.grid_model import DataGridModel, ModelIndex
from workbench.gui.widgets.theme import create_tabular_font, get_colour
from workbench.gui.widgets.type_badge import BADGE_WIDTH, paint_badge

_ALIGN_LEFT = Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter
_ALIGN_RIGHT = Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter
_MAX_PAINTED_TEXT_LENGTH = 200
_MIN_ROW_NUMBER_DIGITS = 3
DEFAULT_COLUMN_DIGITS = 16
_MAX_COLUMN_DIGITS = 33
# Limits on the text that is measured to compute column widths.
_MAX_MEASURED_COLUMNS = 80
_MAX_MEASURED_ROWS = 8
_MAX_MEASURED_LEVELS = 20
_MAX_MEASURED_TEXT_LENGTH = 60


class _GridHeader(QHeaderView):
    def __init__(self, orientation: Qt.Orientation, grid: DataGrid) -> None:
        super().__init__(orientation, grid)
        self._grid, self._is_horizontal = grid, orientation == Qt.Orientation.Horizontal
        self.setSectionsClickable(True)

    @override
    def sizeHint(self) -> QSize:
        metrics, row_numbers = self.fontMetrics(), self._grid.data_model.dataset.row_numbers
        return QSize(
            metrics.horizontalAdvance("0")
            * max(len(str(row_numbers[-1:].sum())), _MIN_ROW_NUMBER_DIGITS)
            + 22,
            metrics.height() + 10,
        )

    @override
    @catch_exceptions
    def paintSection(self, painter: QPainter, area: QRect, section: int) -> None:
        grid, text_rect = self._grid, area.adjusted(8, 0, -8, 0)
        painter.fillRect(area, get_colour("panel" if self._is_horizontal else "paper"))
        painter.setPen(get_colour("line" if self._is_horizontal else "grid"))
        painter.drawLine(area.bottomLeft(), area.bottomRight())
        painter.drawLine(area.topRight(), area.bottomRight())
        is_variable = self._is_horizontal and section < len(grid.data_model.names)
        painter.setFont(grid.bold_font if is_variable else grid.regular_font)
        painter.setPen(get_colour("ink" if is_variable else "muted"))
        text = grid.data_model.headerData(section, self.orientation()) or ""
        if is_variable:
            paint_badge(painter, text_rect, grid.data_model.columns[section])
            text_rect.adjust(BADGE_WIDTH - 2, 0, 0, 0)
            arrow = {(text, False): "▴ ", (text, True): "▾ "}.get(grid.sort_order, "")
            text = painter.fontMetrics().elidedText(
                arrow + text, Qt.TextElideMode.ElideMiddle, text_rect.width()
            )
        painter.drawText(
            text_rect,
            _ALIGN_LEFT
            if is_variable and grid.data_model.columns[section].is_coded
            else _ALIGN_RIGHT,
            text,
        )


class CellDelegate(QStyledItemDelegate):
    def __init__(self, grid: DataGrid) -> None:
        super().__init__(grid)
        self._grid = grid

    @override
    @catch_exceptions
    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: ModelIndex) -> None:
        grid, view_row, column_index, rect = self._grid, index.row(), index.column(), option.rect
        text = grid.data_model.format_display_text(view_row, column_index)
        is_data = grid.data_model.has_cell(view_row, column_index)
        if option.state & QStyle.StateFlag.State_Selected or (
            is_data
            and grid.selection_mask is not None
            and not grid.selectionModel().hasSelection()
            and grid.selection_mask[grid.data_model.get_row_index(view_row)]
        ):
            painter.fillRect(rect, get_colour("selected"))
        elif text is None:
            painter.fillRect(rect, get_colour("amber"))
        if option.state & QStyle.StateFlag.State_HasFocus:
            painter.setPen(get_colour("accent"))
            painter.drawRect(rect.adjusted(0, 0, -1, -1))
        if not is_data:
            return
        painter.setFont(grid.regular_font)
        painter.setPen(get_colour("muted" if text is None else "ink"))
        text_rect = rect.adjusted(8, 0, -8, 0)
        display_text = (
            "NA"
            if text is None
            else grid.font_metrics.elidedText(
                text[:_MAX_PAINTED_TEXT_LENGTH].replace("\n", " "),
                Qt.TextElideMode.ElideMiddle,
                text_rect.width(),
            )
        )
        painter.drawText(
            text_rect,
            _ALIGN_LEFT if grid.data_model.columns[column_index].is_coded else _ALIGN_RIGHT,
            display_text,
        )


class DataGrid(QTableView):
    def __init__(self, name: str, is_editable: bool = False) -> None:
        super().__init__()
        self.data_model = DataGridModel(self, is_editable)
        self.selection_mask: Bools | None = None  # selection mask, by dataset row index
        self.min_column_digits = 0
        self.sort_order = ("", False)  # (column name, is_descending)
        self.setAccessibleName(name)
        self.setHorizontalHeader(_GridHeader(Qt.Orientation.Horizontal, self))
        self.setVerticalHeader(_GridHeader(Qt.Orientation.Vertical, self))
        self.setModel(self.data_model)
        self.setItemDelegate(CellDelegate(self))
        # A header that shares the view's selection model queries every cell of a selected column.
        for header in (self.horizontalHeader(), self.verticalHeader()):
            header.setSelectionModel(QItemSelectionModel(self.data_model, self))
            header.setResizeContentsPrecision(0)
        self._update_fonts()
        self.setSelectionBehavior(QTableView.SelectionBehavior.SelectRows)
        self.setHorizontalScrollMode(QTableView.ScrollMode.ScrollPerPixel)
        self.setTabKeyNavigation(False)
        self.setCornerButtonEnabled(False)

    def _update_fonts(self) -> None:
        self.regular_font = create_tabular_font(self.font())
        self.bold_font = create_tabular_font(self.font(), bold=True)
        self.font_metrics = QFontMetrics(self.regular_font)
        self.verticalHeader().setDefaultSectionSize(self.font_metrics.height() + 8)

    @override
    def changeEvent(self, event: QEvent) -> None:
        super().changeEvent(event)
        if event.type() == QEvent.Type.FontChange and self.model() is not None:
            self._update_fonts()
            self._fit_column_widths()
            self.updateGeometries()

    def _fit_column_widths(self) -> None:
        model, bold_metrics = self.data_model, QFontMetrics(self.bold_font)
        digit_width = self.font_metrics.horizontalAdvance("0")
        self.horizontalHeader().setDefaultSectionSize(digit_width * DEFAULT_COLUMN_DIGITS)
        for column_index, name in enumerate(model.names[:_MAX_MEASURED_COLUMNS]):
            texts = [
                model.format_display_text(view_row, column_index) or ""
                for view_row in range(min(model.row_count, _MAX_MEASURED_ROWS))
            ]
            texts += model.columns[column_index].levels[:_MAX_MEASURED_LEVELS]
            longest_text = max(texts, key=len, default="")
            content_width = max(
                bold_metrics.horizontalAdvance(name) + BADGE_WIDTH + 10,
                self.font_metrics.horizontalAdvance(longest_text[:_MAX_MEASURED_TEXT_LENGTH])
                + digit_width,
            )
            width = max(content_width + 18, self.min_column_digits * digit_width)
            self.setColumnWidth(column_index, min(width, _MAX_COLUMN_DIGITS * digit_width))

    def show_data(self, data: Dataset, row_order: Ints | None = None) -> None:
        has_new_columns = data.names != self.data_model.names
        self.data_model.set_dataset(data, row_order)
        if has_new_columns:
            self._fit_column_widths()
        self.updateGeometries()
        for widget in (self, self.horizontalHeader(), self.verticalHeader()):
            widget.viewport().update()

    def get_selected_row_indices(self) -> Ints:
        """Return the selected dataset row indices.

        Reads the selection's ranges, because selectedIndexes() takes seconds on a large table.
        """
        selection_mask = np.zeros(len(self.data_model.dataset), bool)
        selection, row_order = self.selectionModel().selection(), self.data_model.row_order
        for selection_range in (selection.at(index) for index in range(selection.count())):
            row_slice = slice(selection_range.top(), selection_range.bottom() + 1)
            selection_mask[row_slice if row_order is None else row_order[row_slice]] = True
        return np.flatnonzero(selection_mask)
