"""The codebook table, with one row per variable. A double-click edits the variable."""

from typing import Any, override

from PySide6.QtCore import QAbstractTableModel, QEvent, QRectF, Qt, Signal
from PySide6.QtGui import QKeyEvent, QPainter, QShowEvent
from PySide6.QtWidgets import QStyledItemDelegate, QStyleOptionViewItem, QTableView

from workbench.data.column import Column
from workbench.data.dataset import create_dataset
from workbench.gui.builder.variables import search_variables
from workbench.gui.state import ProjectState
from workbench.gui.widgets import format_tooltip
from workbench.gui.widgets.callbacks import catch_exceptions
from workbench.gui.widgets.grid_model import MAX_TOOLTIP_LENGTH, ModelIndex
from workbench.gui.widgets.theme import get_colour
from workbench.report.codebook import ColumnSummary, summarize_column

_COLUMN_WIDTHS = {
    "Name": 190,
    "Label": 200,
    "Kind": 100,
    "Missing": 76,
    "Shape": 120,
    "Range or levels": 300,
}
_BASE_LINE_HEIGHT = 15  # of the font that _COLUMN_WIDTHS are for
_MAX_BAR_WIDTH = 14


class _CodebookModel(QAbstractTableModel):
    def __init__(self, parent: QTableView) -> None:
        super().__init__(parent)
        self.dataset, self.names = create_dataset({}), list[str]()
        self.summaries: dict[Column, ColumnSummary] = {}

    def get_summary(self, row_index: int) -> ColumnSummary | None:
        """Return the summary of the variable at `row_index`, or None until it is computed."""
        return self.summaries.get(self.dataset[self.names[row_index]])

    @override
    def rowCount(self, parent: ModelIndex | None = None) -> int:
        return len(self.names)

    @override
    def columnCount(self, parent: ModelIndex | None = None) -> int:
        return len(_COLUMN_WIDTHS)

    @override
    @catch_exceptions
    def headerData(self, section: int, orientation: Qt.Orientation, role: int = 0) -> Any:
        return (
            list(_COLUMN_WIDTHS)[section]
            if role == Qt.ItemDataRole.DisplayRole and orientation == Qt.Orientation.Horizontal
            else None
        )

    @override
    @catch_exceptions
    def data(self, index: ModelIndex, role: int = 0) -> Any:
        if role not in (Qt.ItemDataRole.DisplayRole, Qt.ItemDataRole.ToolTipRole):
            return None
        name, summary = self.names[index.row()], self.get_summary(index.row())
        column = self.dataset[name]
        text = (
            name,
            column.label,
            column.kind.value,
            f"{summary.missing_count:,}" if summary else "",
            "",
            summary.values_text if summary else "…",
        )[index.column()]
        text = text[:MAX_TOOLTIP_LENGTH]
        return format_tooltip(text) if role == Qt.ItemDataRole.ToolTipRole else text


class _DistributionDelegate(QStyledItemDelegate):
    @override
    @catch_exceptions
    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: ModelIndex) -> None:
        super().paint(painter, option, index)
        model = index.model()
        if (
            isinstance(model, _CodebookModel)
            and (summary := model.get_summary(index.row()))
            and summary.bar_heights.any()
        ):
            rect = QRectF(option.rect).adjusted(4, 4, -14, -3)
            bar_width = min(rect.width() / len(summary.bar_heights), _MAX_BAR_WIDTH)
            for bar_index, proportion in enumerate(
                (summary.bar_heights / summary.bar_heights.max()).tolist()
            ):
                bar_height = max(proportion * rect.height(), 1.0 if proportion > 0 else 0.0)
                painter.fillRect(
                    QRectF(
                        rect.left() + bar_index * bar_width,
                        rect.bottom() - bar_height,
                        bar_width - 1,
                        bar_height,
                    ),
                    get_colour("accent"),
                )


class CodebookView(QTableView):
    edit_requested = Signal(str)

    def __init__(self, state: ProjectState) -> None:
        super().__init__()
        self._state, self._model, self._search_text = state, _CodebookModel(self), ""
        self.setAccessibleName("Codebook")
        self.setModel(self._model)
        self.setItemDelegateForColumn(
            list(_COLUMN_WIDTHS).index("Shape"), _DistributionDelegate(self)
        )
        self.verticalHeader().hide()
        header = self.horizontalHeader()
        header.setDefaultAlignment(Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter)
        header.setStretchLastSection(True)
        header.setHighlightSections(False)
        self._fit_sections()
        self.setSelectionBehavior(QTableView.SelectionBehavior.SelectRows)
        self.setSelectionMode(QTableView.SelectionMode.SingleSelection)
        self.setTabKeyNavigation(False)
        self.setShowGrid(False)
        self.setWordWrap(False)
        self.doubleClicked.connect(lambda: self.request_edit())
        state.data_changed.connect(self._refresh_model)

    def _fit_sections(self) -> None:
        line_height = self.fontMetrics().height()
        self.verticalHeader().setDefaultSectionSize(line_height + 9)
        for column_index, width in enumerate(_COLUMN_WIDTHS.values()):
            self.setColumnWidth(column_index, width * line_height // _BASE_LINE_HEIGHT)

    @override
    def changeEvent(self, event: QEvent) -> None:
        super().changeEvent(event)
        if event.type() == QEvent.Type.FontChange:
            self._fit_sections()

    def request_edit(self) -> None:
        self.edit_requested.emit(
            self._model.names[max(self.currentIndex().row(), 0)] if self._model.names else ""
        )

    def set_search_text(self, text: str) -> None:
        self._search_text = text
        self._refresh_model()

    @override
    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter, Qt.Key.Key_F2):
            self.request_edit()
        else:
            super().keyPressEvent(event)

    @override
    def showEvent(self, event: QShowEvent) -> None:
        self._refresh_model()

    def _refresh_model(self) -> None:
        if not (self.isVisible() and self._state.is_open):
            return
        model, data = self._model, self._state.data
        model.beginResetModel()
        model.dataset, model.names = data, search_variables(data, self._search_text)
        model.endResetModel()
        summaries = model.summaries
        if any(column not in summaries for column in data.columns.values()):
            self._state.jobs.submit_job(
                "codebook",
                lambda: {
                    column: summaries.get(column) or summarize_column(column)
                    for column in data.columns.values()
                },
                self._handle_summaries,
            )

    def _handle_summaries(self, summaries: dict[Column, ColumnSummary]) -> None:
        self._model.summaries = summaries
        self.viewport().update()
