"""Form fields for data steps: an expression, a recode table and a level order."""

from collections.abc import Sequence
from typing import override

from PySide6.QtCore import Qt
from PySide6.QtGui import QKeyEvent, QShortcut
from PySide6.QtWidgets import (
    QAbstractItemDelegate,
    QHeaderView,
    QListWidget,
    QTableWidget,
    QTableWidgetItem,
    QWidget,
)

from workbench.gui.dialogs.fields import Field
from workbench.gui.widgets import (
    create_button,
    create_column_layout,
    create_label,
    create_row_layout,
)
from workbench.gui.widgets.expression_edit import ExpressionEdit
from workbench.language.functions import FUNCTIONS
from workbench.language.tree import format_identifier

_OPERATOR_HELP = "+ − * / ^   == != < <= > >=   & | !   Put text in quotes."
_EXPRESSION_LINE_COUNT = 3


class ExpressionField(Field):
    """An expression editor with variable and function lists; double-click or Enter inserts."""

    def __init__(self, name: str, variables: Sequence[str], placeholder: str) -> None:
        self.expression_edit = ExpressionEdit(name, _EXPRESSION_LINE_COUNT)
        super().__init__(self.expression_edit, name)
        self.expression_edit.setPlaceholderText(placeholder)
        self.expression_edit.set_variable_names(variables)
        self.expression_edit.textChanged.connect(self.changed)
        functions = {key: function for key, function in FUNCTIONS.items() if function.description}
        help_label = create_label(_OPERATOR_HELP, "small", wrap=True)
        list_widgets = [
            self._create_snippet_list(
                "Variables", variables, [format_identifier(variable) for variable in variables]
            ),
            self._create_snippet_list(
                "Functions",
                [function.usage for function in functions.values()],
                [" %in% c(" if key == "c" else f"{key}(" for key in functions],
            ),
        ]
        list_widgets[1].currentRowChanged.connect(
            lambda index: help_label.setText(list(functions.values())[index].description + ".")
        )
        self.setLayout(
            create_column_layout(self.expression_edit, create_row_layout(*list_widgets), help_label)
        )

    def _create_snippet_list(
        self, name: str, titles: Sequence[str], snippets: Sequence[str]
    ) -> QListWidget:
        """Create a list of `titles`; activating item i inserts `snippets[i]` in the editor."""

        def insert_snippet() -> None:
            self.expression_edit.insertPlainText(snippets[list_widget.currentRow()])
            self.expression_edit.setFocus()

        list_widget = QListWidget()
        list_widget.setAccessibleName(name)
        list_widget.addItems(titles)
        list_widget.setTextElideMode(Qt.TextElideMode.ElideMiddle)
        list_widget.setMinimumWidth(80)
        list_widget.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        list_widget.doubleClicked.connect(insert_snippet)
        QShortcut(
            Qt.Key.Key_Return,
            list_widget,
            insert_snippet,
            context=Qt.ShortcutContext.WidgetShortcut,
        )
        return list_widget

    @override
    def get_value(self) -> str:
        return " ".join(self.expression_edit.toPlainText().strip().splitlines())

    @override
    def set_value(self, value: str) -> None:
        self.expression_edit.setPlainText(value)


class MappingTable(QTableWidget):
    """A fixed and an editable column. Typing replaces, Delete clears, Enter moves down a row."""

    def __init__(self, key_title: str, value_title: str) -> None:
        super().__init__(0, 2)
        self.setEditTriggers(self.EditTrigger.AllEditTriggers & ~self.EditTrigger.CurrentChanged)
        self.setObjectName("boxed")
        self.setWordWrap(False)
        self.setTextElideMode(Qt.TextElideMode.ElideMiddle)
        self.setHorizontalHeaderLabels([key_title, value_title])
        self.horizontalHeader().setSectionResizeMode(QHeaderView.ResizeMode.Stretch)
        self.verticalHeader().hide()
        self.verticalHeader().setDefaultSectionSize(self.fontMetrics().height() + 10)
        self.setTabKeyNavigation(False)
        self._keys: list[str] = []

    def set_pairs(self, pairs: Sequence[tuple[str, str]], current_row: int = 0) -> None:
        """Show the (key, value) `pairs` without emitting `itemChanged`."""
        self._keys = [key for key, _ in pairs]
        self.blockSignals(True)
        self.setRowCount(len(pairs))
        for index, (key, value) in enumerate(pairs):
            key_item = QTableWidgetItem(key)
            key_item.setFlags(Qt.ItemFlag.ItemIsEnabled | Qt.ItemFlag.ItemIsSelectable)
            self.setItem(index, 0, key_item)
            self.setItem(index, 1, QTableWidgetItem(value))
        self.setCurrentCell(current_row, 1)
        self.blockSignals(False)

    def get_pairs(self) -> list[tuple[str, str]]:
        items = (self.item(index, 1) for index in range(len(self._keys)))
        return list(zip(self._keys, (item.text() if item else "" for item in items), strict=True))

    def _move_to_next_row(self) -> bool:
        """Move to the next row, and return whether there is one."""
        if has_next_row := self.currentRow() + 1 < self.rowCount():
            self.setCurrentCell(self.currentRow() + 1, 1)
        return has_next_row

    @override
    def closeEditor(self, editor: QWidget, hint: QAbstractItemDelegate.EndEditHint) -> None:
        super().closeEditor(editor, hint)
        if hint == hint.SubmitModelCache:
            self._move_to_next_row()

    @override
    def keyPressEvent(self, event: QKeyEvent) -> None:
        key, is_editing = event.key(), self.state() == self.State.EditingState
        if key in (Qt.Key.Key_Delete, Qt.Key.Key_Backspace):
            if cell := self.item(self.currentRow(), 1):
                cell.setText("")
        elif (
            is_editing
            or key not in (Qt.Key.Key_Return, Qt.Key.Key_Enter)
            or not self._move_to_next_row()
        ):
            super().keyPressEvent(event)


class RecodeField(Field):
    def __init__(self) -> None:
        self.table = MappingTable("Old value", "New value")
        super().__init__(self.table, "Values")
        self.table.itemChanged.connect(lambda: self.changed.emit())
        self._pending_recodes: dict[str, str] = {}
        self.setLayout(
            create_column_layout(
                self.table,
                create_label(
                    "Give values the same new value to merge them. An empty one is missing.",
                    "small",
                    wrap=True,
                ),
            )
        )

    def set_levels(self, levels: Sequence[str]) -> None:
        self.table.set_pairs([(level, self._pending_recodes.get(level, level)) for level in levels])
        self._pending_recodes = {}

    @override
    def get_value(self) -> tuple[tuple[str, str], ...]:
        changes = ((old, new.strip()) for old, new in self.table.get_pairs() if old != new)
        return (*self._pending_recodes.items(), *changes)

    @override
    def set_value(self, value: Sequence[tuple[str, str]]) -> None:
        self._pending_recodes = dict(value)


class OrderField(Field):
    """A reorderable list of levels. Its value is empty while they are in the original order."""

    def __init__(self) -> None:
        self.list_widget = QListWidget()
        super().__init__(self.list_widget, "Order of levels")
        self._levels: Sequence[str] = ()
        self._pending_order: Sequence[str] = ()
        self.list_widget.setDragDropMode(QListWidget.DragDropMode.InternalMove)
        self.list_widget.model().rowsMoved.connect(lambda: self.changed.emit())
        self.up_button, self.down_button = (
            create_button("Up", lambda: self._move_current_level(-1)),
            create_button("Down", lambda: self._move_current_level(1)),
        )
        self.setLayout(
            create_row_layout(
                self.list_widget, create_column_layout(self.up_button, self.down_button, None)
            )
        )

    def _move_current_level(self, offset: int) -> None:
        index = self.list_widget.currentRow()
        if index >= 0 and 0 <= index + offset < self.list_widget.count():
            self.list_widget.insertItem(index + offset, self.list_widget.takeItem(index))
            self.list_widget.setCurrentRow(index + offset)
            self.changed.emit()

    def set_levels(self, levels: Sequence[str]) -> None:
        self._levels, level_set = levels, frozenset(levels)
        self.list_widget.clear()
        self.list_widget.addItems(
            [
                level
                for level in dict.fromkeys((*self._pending_order, *levels))
                if level in level_set
            ]
        )
        self._pending_order = ()

    @override
    def get_value(self) -> tuple[str, ...]:
        order = tuple(
            self.list_widget.item(index).text() for index in range(self.list_widget.count())
        )
        return () if order == tuple(self._levels) else order

    @override
    def set_value(self, value: Sequence[str]) -> None:
        self._pending_order = value
