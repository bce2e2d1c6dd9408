"""The searchable list of variables."""

import json
from collections.abc import Sequence
from typing import Any, override

from PySide6.QtCore import (
    QAbstractListModel,
    QMimeData,
    QModelIndex,
    QPersistentModelIndex,
    QSize,
    Qt,
    Signal,
)
from PySide6.QtGui import QKeyEvent, QPainter
from PySide6.QtWidgets import (
    QLineEdit,
    QListView,
    QSizePolicy,
    QStyle,
    QStyledItemDelegate,
    QStyleOptionViewItem,
    QWidget,
)

from workbench.data.dataset import Dataset, create_dataset
from workbench.errors import format_count
from workbench.gui.widgets import create_column_layout, create_label, format_tooltip
from workbench.gui.widgets.callbacks import catch_exceptions
from workbench.gui.widgets.theme import get_colour
from workbench.gui.widgets.type_badge import BADGE_WIDTH, paint_badge

VARIABLES_MIME_TYPE = "application/x-workbench-variables"
_ITEM_MIN_WIDTH = 60
_ITEM_VERTICAL_PADDING = 7
_ITEM_HORIZONTAL_MARGIN = 7
_DETAIL_SPACING = 14  # between a variable's name and its label or level count
_MIN_DETAIL_WIDTH = 40

type ModelIndex = QModelIndex | QPersistentModelIndex


def search_variables(data: Dataset, query: str) -> list[str]:
    """Return the variables whose name or label contains every word of `query`.

    A name equal to `query` sorts first. Matching is case-insensitive.
    """
    words = query.casefold().split()
    matches = [
        name
        for name, data_column in data.columns.items()
        if all(word in f"{name} {data_column.label}".casefold() for word in words)
    ]
    return sorted(matches, key=lambda name: name.casefold() != query.strip().casefold())


class _VariableListModel(QAbstractListModel):
    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        self.dataset, self.names = create_dataset({}), list[str]()

    @override
    def rowCount(self, parent: ModelIndex | None = None) -> int:
        return len(self.names)

    @override
    @catch_exceptions
    def data(self, index: ModelIndex, role: int = Qt.ItemDataRole.DisplayRole) -> Any:
        name = self.names[index.row()]
        if role == Qt.ItemDataRole.ToolTipRole:
            data_column = self.dataset[name]
            return format_tooltip(
                "\n".join(filter(None, (f"{name} ({data_column.kind})", data_column.label)))
            )
        return (
            name
            if role in (Qt.ItemDataRole.DisplayRole, Qt.ItemDataRole.AccessibleTextRole)
            else None
        )

    @override
    def flags(self, index: ModelIndex) -> Qt.ItemFlag:
        return super().flags(index) | Qt.ItemFlag.ItemIsDragEnabled

    @override
    def mimeData(self, indexes: Sequence[QModelIndex]) -> QMimeData:
        mime_data = QMimeData()
        mime_data.setData(
            VARIABLES_MIME_TYPE, json.dumps([self.names[index.row()] for index in indexes]).encode()
        )
        return mime_data


class _VariableDelegate(QStyledItemDelegate):
    def __init__(self, model: _VariableListModel) -> None:
        super().__init__(model)
        self._model = model

    @override
    def sizeHint(self, option: QStyleOptionViewItem, index: ModelIndex) -> QSize:
        return QSize(_ITEM_MIN_WIDTH, option.fontMetrics.height() + _ITEM_VERTICAL_PADDING)

    @override
    @catch_exceptions
    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: ModelIndex) -> None:
        name = self._model.names[index.row()]
        data_column, metrics, alignment = (
            self._model.dataset[name],
            option.fontMetrics,
            Qt.AlignmentFlag.AlignVCenter,
        )
        if option.state & QStyle.StateFlag.State_Selected:
            painter.fillRect(option.rect, get_colour("selected"))
        rect = option.rect.adjusted(_ITEM_HORIZONTAL_MARGIN, 0, -_ITEM_HORIZONTAL_MARGIN, 0)
        paint_badge(painter, rect, data_column)
        rect.adjust(BADGE_WIDTH, 0, 0, 0)
        painter.setPen(get_colour("ink"))
        painter.drawText(
            rect, alignment, metrics.elidedText(name, Qt.TextElideMode.ElideMiddle, rect.width())
        )
        detail_text = data_column.label or (
            format_count(len(data_column.levels), "level") if data_column.levels else ""
        )
        detail_width = rect.width() - metrics.horizontalAdvance(name) - _DETAIL_SPACING
        if detail_width > _MIN_DETAIL_WIDTH:
            painter.setPen(get_colour("muted"))
            painter.drawText(
                rect,
                alignment | Qt.AlignmentFlag.AlignRight,
                metrics.elidedText(detail_text, Qt.TextElideMode.ElideRight, detail_width),
            )


class VariableList(QWidget):
    """Double-click or Enter, in the list or the search field, emits `selection_activated`."""

    selection_activated = Signal()
    selection_changed = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.search, self.list_view, self._model = (
            QLineEdit(),
            QListView(),
            _VariableListModel(self),
        )
        self._no_match_label = create_label("No name or label matches.", "small")
        self._no_match_label.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Fixed)
        self.search.setPlaceholderText("Search names and labels")
        self.search.setAccessibleName("Search variables")
        self.search.setClearButtonEnabled(True)
        self.search.textChanged.connect(lambda: self.show_data(self._model.dataset))
        self.list_view.setAccessibleName("Variables")
        self.list_view.setModel(self._model)
        self.list_view.setItemDelegate(_VariableDelegate(self._model))
        self.list_view.setUniformItemSizes(True)
        self.list_view.setSelectionMode(QListView.SelectionMode.ExtendedSelection)
        self.list_view.setDragEnabled(True)
        self.list_view.setMinimumHeight(96)
        self.list_view.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Ignored)
        self.list_view.doubleClicked.connect(lambda: self.selection_activated.emit())
        self.list_view.selectionModel().selectionChanged.connect(
            lambda: self.selection_changed.emit()
        )
        self.setLayout(
            create_column_layout(self.search, self._no_match_label, self.list_view, spacing=4)
        )

    @property
    def selected_names(self) -> list[str]:
        return [self._model.names[index.row()] for index in self.list_view.selectedIndexes()]

    @property
    def current_name(self) -> str:
        return next(iter(self.selected_names), "")

    def show_data(self, data: Dataset) -> None:
        names = [
            name for name in search_variables(data, self.search.text()) if data[name].shapes is None
        ]
        self._model.dataset = data
        self._no_match_label.setVisible(not names)
        if names != self._model.names:
            self._model.beginResetModel()
            self._model.names = names
            self._model.endResetModel()
        if names and self.search.text():
            self.list_view.setCurrentIndex(self._model.index(0))
        self.list_view.viewport().update()
        self.selection_changed.emit()

    def select_variable(self, name: str) -> None:
        self.search.clear()
        if name in self._model.names:
            self.list_view.setCurrentIndex(self._model.index(self._model.names.index(name)))

    @override
    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            self.selection_activated.emit()
            if self.search.hasFocus():
                self.search.selectAll()
        elif event.key() == Qt.Key.Key_Down and self.search.hasFocus():
            self.list_view.setFocus()
            self.list_view.setCurrentIndex(
                self._model.index(min(len(self.selected_names), len(self._model.names) - 1))
            )
        else:
            super().keyPressEvent(event)
