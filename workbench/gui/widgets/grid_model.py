"""The model of the data grid: a dataset, followed by blank rows and columns for data entry."""

from typing import Any, override

import numpy as np
from PySide6.QtCore import QAbstractTableModel, QModelIndex, QPersistentModelIndex, Qt, Signal
from PySide6.QtWidgets import QWidget

from workbench.data.arrays import Ints
from workbench.data.column import Column, Kind
from workbench.data.dataset import Dataset, create_dataset
from workbench.gui.widgets import format_tooltip
from workbench.gui.widgets.callbacks import catch_exceptions
from workbench.report.numbers import NumberFormatter

type ModelIndex = QModelIndex | QPersistentModelIndex
_ROLE = Qt.ItemDataRole
MAX_TOOLTIP_LENGTH = 600
_MAX_DECIMALS = 4
_MAX_INSERTED_ROWS = 1000  # a reset is faster for a larger change
_DECIMALS_SAMPLE_SIZE = 200
_MAX_FIXED_POINT_MAGNITUDE = 1e15


def _infer_decimal_places(column: Column) -> int:
    """Return the fewest decimal places, up to the maximum, that show a sample of values exactly."""
    sample = column.values[:: len(column) // _DECIMALS_SAMPLE_SIZE + 1]
    sample = sample[np.abs(sample) < _MAX_FIXED_POINT_MAGNITUDE]
    for decimal_places in range(_MAX_DECIMALS):
        if (np.round(sample, decimal_places) == sample).all():
            return decimal_places
    return _MAX_DECIMALS


class DataGridModel(QAbstractTableModel):
    cell_edited = Signal(int, int, str)  # dataset row index, column index, entered text

    def __init__(self, parent: QWidget, is_editable: bool) -> None:
        super().__init__(parent)
        self.dataset, self.names, self.columns = create_dataset({}), list[str](), list[Column]()
        self.row_order: Ints | None = None  # dataset row indices, if sorted or filtered
        self.row_count, self._is_editable = 0, is_editable
        self.blank_row_count = self.blank_column_count = 0
        self._shown_row_count = self._shown_column_count = 0
        self._column_decimal_places: dict[int, int] = {}

    def set_dataset(self, data: Dataset, row_order: Ints | None) -> None:
        """Resize without a model reset, which would close the editor and clear the cursor."""
        self.dataset, self.row_order, self._column_decimal_places = data, row_order, {}
        self.row_count = len(data) if row_order is None else len(row_order)
        self.names, self.columns = data.names, list(data.columns.values())
        row_count = self.row_count + self.blank_row_count
        column_count = len(self.names) + self.blank_column_count
        root = QModelIndex()
        if not self._is_editable or abs(row_count - self._shown_row_count) > _MAX_INSERTED_ROWS:
            if (row_count, column_count) != (self._shown_row_count, self._shown_column_count):
                self.beginResetModel()
                self._shown_row_count, self._shown_column_count = row_count, column_count
                self.endResetModel()
            return
        if row_count > self._shown_row_count:
            self.beginInsertRows(root, self._shown_row_count, row_count - 1)
            self._shown_row_count = row_count
            self.endInsertRows()
        elif row_count < self._shown_row_count:
            self.beginRemoveRows(root, row_count, self._shown_row_count - 1)
            self._shown_row_count = row_count
            self.endRemoveRows()
        if column_count > self._shown_column_count:
            self.beginInsertColumns(root, self._shown_column_count, column_count - 1)
            self._shown_column_count = column_count
            self.endInsertColumns()
        elif column_count < self._shown_column_count:
            self.beginRemoveColumns(root, column_count, self._shown_column_count - 1)
            self._shown_column_count = column_count
            self.endRemoveColumns()

    def has_cell(self, view_row: int, column_index: int) -> bool:
        return view_row < self.row_count and column_index < len(self.names)

    def get_row_index(self, view_row: int) -> int:
        """Return the dataset row index at `view_row`. That of a blank row is past the end."""
        if view_row >= self.row_count:
            return len(self.dataset) + view_row - self.row_count
        return view_row if self.row_order is None else int(self.row_order[view_row])

    def format_display_text(self, view_row: int, column_index: int) -> str | None:
        if not self.has_cell(view_row, column_index):
            return ""
        column, row_index = self.columns[column_index], self.get_row_index(view_row)
        if (
            column.kind != Kind.NUMBER
            or not abs(value := float(column.values[row_index])) < _MAX_FIXED_POINT_MAGNITUDE
        ):
            return column.format_cell(row_index)
        if column_index not in self._column_decimal_places:
            self._column_decimal_places[column_index] = _infer_decimal_places(column)
        decimal_places = self._column_decimal_places[column_index]
        is_exact = round(value, decimal_places) == value
        return (
            f"{value:.{decimal_places}f}".replace("-", "−")
            if is_exact
            else NumberFormatter().format_number(value).replace(",", "")
        )

    @override
    def rowCount(self, parent: ModelIndex | None = None) -> int:
        return self._shown_row_count

    @override
    def columnCount(self, parent: ModelIndex | None = None) -> int:
        return self._shown_column_count

    @override
    def flags(self, index: ModelIndex) -> Qt.ItemFlag:
        flags = Qt.ItemFlag.ItemIsEnabled | Qt.ItemFlag.ItemIsSelectable
        return flags | Qt.ItemFlag.ItemIsEditable if self._is_editable else flags

    @override
    @catch_exceptions
    def data(self, index: ModelIndex, role: int = 0) -> Any:
        if role not in (_ROLE.DisplayRole, _ROLE.EditRole, _ROLE.ToolTipRole):
            return None
        if not self.has_cell(index.row(), index.column()):
            return ""
        column, row_index = self.columns[index.column()], self.get_row_index(index.row())
        text = column.format_cell(row_index)
        if role == _ROLE.ToolTipRole:
            return format_tooltip(
                f"{'Missing' if text is None else text[:MAX_TOOLTIP_LENGTH]} "
                f"{dict(column.value_labels).get(column.values[row_index], '')}"
            )
        return text or "" if role == _ROLE.EditRole or text is not None else "NA"

    @override
    def setData(self, index: ModelIndex, value: Any, role: int = 0) -> bool:
        self.cell_edited.emit(self.get_row_index(index.row()), index.column(), str(value))
        return True

    @override
    @catch_exceptions
    def headerData(self, section: int, orientation: Qt.Orientation, role: int = 0) -> Any:
        if orientation == Qt.Orientation.Vertical:
            if role != _ROLE.DisplayRole or section > self.row_count:
                return None
            if section == self.row_count:
                return "+"
            return str(self.dataset.row_numbers[self.get_row_index(section)])
        if section >= len(self.names):
            texts: dict[int, str] = {_ROLE.DisplayRole: "+", _ROLE.ToolTipRole: "Add a variable"}
            return texts.get(role) if section == len(self.names) else None
        if role == _ROLE.ToolTipRole:
            column = self.columns[section]
            return format_tooltip(
                "\n".join(filter(None, (f"{self.names[section]} ({column.kind})", column.label)))
            )
        return self.names[section] if role == _ROLE.DisplayRole else None
