"""Renders a Table in journal style: top and bottom borders, and aligned decimal points."""

from typing import override

from PySide6.QtCore import (
    QEvent,
    Qt,
    Signal,
)
from PySide6.QtGui import QFocusEvent, QFontMetrics, QKeyEvent, QKeySequence, QResizeEvent
from PySide6.QtWidgets import (
    QHeaderView,
    QSizePolicy,
    QStyle,
    QTableView,
)

from workbench.gui.results.column_metrics import (
    ROW_PADDING,
    ColumnMetrics,
    compute_min_width,
    compute_wrapped_height,
    measure_column,
    select_measured_rows,
)
from workbench.gui.results.table_model import ModelIndex, TableModel
from workbench.gui.results.table_painting import CellDelegate, TableHeader
from workbench.gui.widgets.theme import create_tabular_font, scale_length
from workbench.report.items import Cell, Table

# A table with more rows scrolls. The first limit is for rows that are generated on demand.
_MAX_UNSCROLLED_LAZY_ROWS = 24
_MAX_UNSCROLLED_LIST_ROWS = 72
_SCROLLED_VISIBLE_ROWS = 16
_MAX_WRAPPED_ROWS = 400
_MAX_MEASURED_COLUMNS = 24
# A table with p-values takes the first of these font scales at which it does not scroll sideways.
_FONT_SCALES = (1.0, 0.92, 0.85, 0.78, 0.7)
_MIN_WIDTH_FRACTION = 0.6  # of `required_width`; below it, no font scale can fit
# Lengths in pixels.
_HEADER_PADDING = 4
_MIN_SECTION_SIZE = 8
_DEFAULT_COLUMN_WIDTH = 60
_MAX_UNWRAPPED_TEXT_WIDTH = 190
_MAX_EXTRA_COLUMN_WIDTH = 84
_MIN_FOOTER_WIDTH = 380


class TableView(QTableView):
    row_activated = Signal(str)
    copy_requested = Signal()
    unused_width_changed = Signal(int)  # width in pixels to the right of the last column

    def __init__(self) -> None:
        super().__init__()
        self._model, self._header = TableModel(self), TableHeader(self, self)
        self.setHorizontalHeader(self._header)
        self.setModel(self._model)
        self.setItemDelegate(CellDelegate(self, self))
        self.verticalHeader().hide()
        self.setShowGrid(False)
        self.setTabKeyNavigation(False)
        self.setSelectionMode(QTableView.SelectionMode.NoSelection)
        self.setHorizontalScrollMode(QTableView.ScrollMode.ScrollPerPixel)
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        self._header.setSectionResizeMode(QHeaderView.ResizeMode.Fixed)
        self._header.setMinimumSectionSize(_MIN_SECTION_SIZE)
        self.verticalHeader().setMinimumSectionSize(_MIN_SECTION_SIZE)
        self.is_wrapped = self.has_keyboard_focus = False
        self.current_row = -1
        self._preferred_widths: list[int] = []
        self._columns: list[ColumnMetrics] = []
        # The width at which the table does not scroll sideways, and only long text wraps.
        self.required_width = 0
        self._set_font_scale(1.0)
        self.clicked.connect(self._activate_row)

    def _set_font_scale(self, scale: float) -> None:
        self._font_scale, font = scale, self.font()
        font.setPointSizeF(font.pointSizeF() * scale)
        self.regular_font, self.bold_font = (
            create_tabular_font(font),
            create_tabular_font(font, bold=True),
        )
        self.font_metrics, self._bold_metrics = (
            QFontMetrics(self.regular_font),
            QFontMetrics(self.bold_font),
        )
        self._row_height = self.font_metrics.height() + ROW_PADDING
        self.verticalHeader().setDefaultSectionSize(self._row_height)

    @override
    def changeEvent(self, event: QEvent) -> None:
        super().changeEvent(event)
        if event.type() == QEvent.Type.FontChange and hasattr(self, "regular_font"):
            self._set_font_scale(1.0)
            self.show_table(self.table)

    @property
    def table(self) -> Table:
        return self._model.table

    def compute_right_padding(self, cell: Cell, column_index: int) -> int:
        if column_index >= len(self._columns):
            return 0
        return self._columns[column_index].alignment.compute_right_padding(cell)

    def show_table(self, table: Table) -> None:
        rows = table.rows
        sample_rows = select_measured_rows(rows)
        shape = (
            len(rows),
            len(table.header) or max((len(row.cells) for row in sample_rows), default=0),
        )
        if needs_reset := shape != self._model.shape:
            self._model.beginResetModel()
            self.current_row = -1
        self._model.table, self._model.shape = table, shape
        if needs_reset:
            self._model.endResetModel()
        self.setAccessibleName(table.title or "Table")
        self.viewport().setCursor(
            Qt.CursorShape.PointingHandCursor
            if table.selection_setting or table.selects_data_rows
            else Qt.CursorShape.ArrowCursor
        )
        self.clearSpans()
        for row_index, row in enumerate(rows if isinstance(rows, list) and shape[1] > 1 else ()):
            if row.style == "heading":
                self.setSpan(row_index, 0, 1, shape[1])
        self._measure_columns(1.0)
        self.required_width = self._sum_widths([column.narrow_width for column in self._columns])
        self._fit_columns()
        self.updateGeometries()
        self.viewport().update()
        self._header.viewport().update()

    def _measure_columns(self, font_scale: float) -> None:
        if font_scale != self._font_scale:
            self._set_font_scale(font_scale)
        table = self.table
        body_rows = [row for row in select_measured_rows(table.rows) if row.style != "heading"]
        self._columns = [
            measure_column(
                body_rows,
                index,
                table.header[index] if table.header else "",
                self.font_metrics,
                self._bold_metrics,
            )
            for index in range(min(self._model.shape[1], _MAX_MEASURED_COLUMNS))
        ]

    def _fit_columns(self) -> None:
        can_shrink = (
            "p" in self.table.header and self.width() >= self.required_width * _MIN_WIDTH_FRACTION
        )
        for font_scale in _FONT_SCALES if can_shrink else _FONT_SCALES[:1]:
            if font_scale != self._font_scale:
                self._measure_columns(font_scale)
            self._update_layout()
            if self.horizontalScrollBarPolicy() == Qt.ScrollBarPolicy.ScrollBarAlwaysOff:
                break

    def _sum_widths(self, widths: list[int]) -> int:
        return sum(
            min(width, scale_length(_MAX_UNWRAPPED_TEXT_WIDTH))
            if index in self.table.text_columns
            else width
            for index, width in enumerate(widths)
        )

    def _update_titles(self, available_width: int) -> list[int]:
        """Wrap the long titles onto two lines if the table is too wide. Return the widths."""
        widths = [column.width for column in self._columns]
        narrow_widths = [column.narrow_width for column in self._columns]
        is_wrapped = narrow_widths != widths and self._sum_widths(widths) > available_width
        self._header.wrapped_titles = (
            [column.wrapped_title for column in self._columns] if is_wrapped else []
        )
        height = self._row_height + _HEADER_PADDING + is_wrapped * self.font_metrics.lineSpacing()
        self._header.preferred_height = height if self.table.header else 0
        if self._header.height() != self._header.preferred_height:
            self._header.setFixedHeight(self._header.preferred_height)
            self.updateGeometries()
        return narrow_widths if is_wrapped else widths

    def _update_layout(self) -> None:
        """Set the column widths, row heights and scroll bars.

        Unused width is divided equally among the columns. If the table is too wide, text columns
        wrap first, and it scrolls horizontally only if it is still too wide.
        """
        table, (row_count, column_count) = self.table, self._model.shape
        scroll_bar_extent = self.style().pixelMetric(
            QStyle.PixelMetric.PM_ScrollBarExtent, None, self.verticalScrollBar()
        )
        max_rows = (
            _MAX_UNSCROLLED_LIST_ROWS if isinstance(table.rows, list) else _MAX_UNSCROLLED_LAZY_ROWS
        )
        is_too_tall = row_count > max_rows
        available_width = self.width() - (scroll_bar_extent if is_too_tall else 0)
        self._preferred_widths = self._update_titles(available_width)
        widths = list(self._preferred_widths)
        text_columns = [index for index in table.text_columns if index < len(widths)]
        for index in sorted(text_columns, key=lambda index: -widths[index]):
            if (excess_width := sum(widths) - available_width) > 0:
                widths[index] -= max(
                    min(
                        excess_width,
                        widths[index]
                        - compute_min_width(table, index, widths[index], self._bold_metrics),
                    ),
                    0,
                )
        unused_width = max(available_width - sum(widths), 0) if column_count == len(widths) else 0
        extra_width = min(unused_width // max(column_count, 1), _MAX_EXTRA_COLUMN_WIDTH)
        widths = [width + extra_width for width in widths]
        self._header.setDefaultSectionSize(max(widths[1:], default=_DEFAULT_COLUMN_WIDTH))
        for index, width in enumerate(widths):
            self.setColumnWidth(index, width)
        was_wrapped = self.is_wrapped
        self.is_wrapped = row_count <= _MAX_WRAPPED_ROWS and any(
            widths[index] < self._preferred_widths[index] for index in text_columns
        )
        if self.is_wrapped or was_wrapped:
            for row_index in range(min(row_count, _MAX_WRAPPED_ROWS)):
                self.setRowHeight(
                    row_index,
                    compute_wrapped_height(
                        table.rows[row_index], widths, text_columns, self.font_metrics
                    )
                    if self.is_wrapped
                    else self._row_height,
                )
        is_too_wide = column_count > len(widths) or sum(widths) > available_width
        self.unused_width_changed.emit(
            0
            if is_too_wide or is_too_tall
            else min(available_width - sum(widths), max(available_width - _MIN_FOOTER_WIDTH, 0))
        )
        policy = Qt.ScrollBarPolicy
        self.setHorizontalScrollBarPolicy(
            policy.ScrollBarAlwaysOn if is_too_wide else policy.ScrollBarAlwaysOff
        )
        self.setVerticalScrollBarPolicy(
            policy.ScrollBarAlwaysOn if is_too_tall else policy.ScrollBarAlwaysOff
        )
        body_height = (
            _SCROLLED_VISIBLE_ROWS * self._row_height
            if is_too_tall
            else self.verticalHeader().length()
        )
        self.setFixedHeight(
            self._header.preferred_height + body_height + (scroll_bar_extent if is_too_wide else 0)
        )

    @override
    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        if event.size().width() != event.oldSize().width():
            self._fit_columns()

    @override
    def currentChanged(self, current: ModelIndex, previous: ModelIndex) -> None:
        self.current_row = current.row()
        super().currentChanged(current, previous)
        self.viewport().update()

    @override
    def focusInEvent(self, event: QFocusEvent) -> None:
        self.has_keyboard_focus = event.reason() != Qt.FocusReason.MouseFocusReason
        super().focusInEvent(event)

    @override
    def focusOutEvent(self, event: QFocusEvent) -> None:
        self.has_keyboard_focus = False
        super().focusOutEvent(event)

    def _activate_row(self, index: ModelIndex) -> None:
        if index.isValid() and (key := self.table.rows[index.row()].key):
            self.row_activated.emit(key)

    @override
    def keyPressEvent(self, event: QKeyEvent) -> None:
        self.has_keyboard_focus = True
        if event.matches(QKeySequence.StandardKey.Copy):
            self.copy_requested.emit()
        elif event.key() in (Qt.Key.Key_Space, Qt.Key.Key_Return, Qt.Key.Key_Enter):
            self._activate_row(self.currentIndex())
        else:
            super().keyPressEvent(event)
