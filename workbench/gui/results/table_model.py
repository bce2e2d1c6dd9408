"""The Qt item model of a Table, for tooltips and screen readers."""

from typing import Any, override

from PySide6.QtCore import (
    QAbstractTableModel,
    QModelIndex,
    QPersistentModelIndex,
    Qt,
)

from workbench.gui.results.column_metrics import (
    get_cell,
)
from workbench.gui.widgets import format_tooltip
from workbench.gui.widgets.callbacks import catch_exceptions
from workbench.report.items import Table, get_cell_text

type ModelIndex = QModelIndex | QPersistentModelIndex
_MAX_LENGTH_WITHOUT_TOOLTIP = 16


class TableModel(QAbstractTableModel):
    table = Table("", [], [])
    shape = (0, 0)

    @override
    def rowCount(self, parent: ModelIndex | None = None) -> int:
        return self.shape[0]

    @override
    def columnCount(self, parent: ModelIndex | None = None) -> int:
        return self.shape[1]

    @override
    @catch_exceptions
    def data(self, index: ModelIndex, role: int = 0) -> Any:
        if role == Qt.ItemDataRole.ToolTipRole:
            text = get_cell_text(get_cell(self.table.rows[index.row()], index.column()))
            return (
                format_tooltip(text)
                if len(text) > _MAX_LENGTH_WITHOUT_TOOLTIP and not index.column()
                else None
            )
        is_text = role in (Qt.ItemDataRole.DisplayRole, Qt.ItemDataRole.AccessibleTextRole)
        return (
            get_cell_text(get_cell(self.table.rows[index.row()], index.column()))
            if is_text
            else None
        )

    @override
    @catch_exceptions
    def headerData(self, section: int, orientation: Qt.Orientation, role: int = 0) -> Any:
        has_title = (
            role == Qt.ItemDataRole.DisplayRole
            and orientation == Qt.Orientation.Horizontal
            and section < len(self.table.header)
        )
        return self.table.header[section] if has_title else None
