"""The data grid with a spreadsheet's keys. It reports edits, and changes no data itself."""

from typing import NamedTuple, override

from PySide6.QtCore import (
    QAbstractItemModel,
    QEvent,
    QItemSelectionModel,
    QObject,
    QRect,
    Qt,
    Signal,
)
from PySide6.QtGui import QKeyEvent, QKeySequence
from PySide6.QtWidgets import QAbstractItemDelegate, QStyleOptionViewItem, QWidget

from workbench.formats.common.cell_parsing import is_number
from workbench.gui.grid.editors import ENTER_KEYS, TAB_KEYS, CellEditor
from workbench.gui.widgets.data_grid import CellDelegate, DataGrid
from workbench.gui.widgets.grid_model import ModelIndex

_KEY = Qt.Key
_TRIGGER = DataGrid.EditTrigger
_ARROW_OFFSETS = frozendict[int, tuple[int, int]](
    {_KEY.Key_Up: (-1, 0), _KEY.Key_Down: (1, 0), _KEY.Key_Left: (0, -1), _KEY.Key_Right: (0, 1)}
)


class CellRange(NamedTuple):
    rows: range  # of the view
    columns: range


class _EditingDelegate(CellDelegate):
    def __init__(self, grid: EditableGrid) -> None:
        super().__init__(grid)
        self._editable_grid = grid

    @override
    def createEditor(
        self, parent: QWidget, option: QStyleOptionViewItem, index: ModelIndex
    ) -> QWidget:
        editor, grid = CellEditor(parent, "Cell"), self._editable_grid

        def close_editor() -> None:
            self.closeEditor.emit(editor, QAbstractItemDelegate.EndEditHint.NoHint)

        def commit_text(event: QKeyEvent | None) -> None:
            self.commitData.emit(editor)
            close_editor()
            if event:
                grid.move_cursor(event)

        editor.commit_requested.connect(commit_text)
        editor.cancel_requested.connect(close_editor)
        editor.range_paste_requested.connect(close_editor)
        editor.range_paste_requested.connect(grid.paste_requested)
        return editor

    @override
    def setModelData(self, editor: QWidget, model: QAbstractItemModel, index: ModelIndex) -> None:
        """Skip an untouched editor, whose text may have fewer digits than the value."""
        if isinstance(editor, CellEditor) and editor.isModified():
            editor.setModified(False)
            model.setData(index, editor.text())

    @override
    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        """Leave keys to the editor. Qt's filter commits Enter in a queued call."""
        return not isinstance(event, QKeyEvent) and super().eventFilter(watched, event)


class EditableGrid(DataGrid):
    name_entered = Signal(int, str)  # column index, text
    paste_requested = Signal()
    header_paste_requested = Signal(int)  # column index
    copy_requested = Signal()
    clear_requested = Signal()
    row_insertion_requested = Signal()
    row_removal_requested = Signal()

    def __init__(self) -> None:
        super().__init__("Data", is_editable=True)
        self._name_editor: CellEditor | None = None
        self._tab_origin: int | None = None  # the column to which Enter returns after Tab
        self.setItemDelegate(_EditingDelegate(self))
        self.setSelectionBehavior(DataGrid.SelectionBehavior.SelectItems)
        self.setEditTriggers(
            _TRIGGER.DoubleClicked | _TRIGGER.EditKeyPressed | _TRIGGER.AnyKeyPressed
        )
        # A click on a column's header sorts, and does not select.
        self.horizontalHeader().sectionPressed.disconnect()
        self.horizontalHeader().sectionEntered.disconnect()

    def get_selected_ranges(self) -> list[CellRange]:
        """Return the selected ranges, or else the current cell."""
        selection, index = self.selectionModel().selection(), self.currentIndex()
        bounds = [
            (item.top(), item.bottom(), item.left(), item.right())
            for item in map(selection.at, range(selection.count()))
        ]
        if not bounds and index.isValid():
            bounds = [(index.row(), index.row(), index.column(), index.column())]
        return [
            CellRange(range(top, bottom + 1), range(left, right + 1))
            for top, bottom, left, right in bounds
        ]

    def select_cell(self, view_row: int, column_index: int) -> None:
        model = self.data_model
        index = model.index(
            max(0, min(view_row, model.rowCount() - 1)),
            max(0, min(column_index, model.columnCount() - 1)),
        )
        self.selectionModel().setCurrentIndex(
            index, QItemSelectionModel.SelectionFlag.ClearAndSelect
        )
        self.scrollTo(index)

    def move_cursor(self, event: QKeyEvent) -> None:
        """Move as Enter, Tab or an arrow key does."""
        row, column = self.currentIndex().row(), self.currentIndex().column()
        step = -1 if _is_backward(event) else 1
        origin = column if self._tab_origin is None else self._tab_origin
        if event.key() in TAB_KEYS:
            self.select_cell(row, column + step)
            self._tab_origin = origin
        elif event.key() in ENTER_KEYS:
            self.select_cell(row + step, origin if step > 0 else column)
            self._tab_origin = None
        else:
            row_offset, column_offset = _ARROW_OFFSETS[event.key()]
            self.select_cell(row + row_offset, column + column_offset)

    @override
    def currentChanged(self, current: ModelIndex, previous: ModelIndex) -> None:
        self._tab_origin = None
        super().currentChanged(current, previous)

    @override
    def event(self, event: QEvent) -> bool:
        """Tab moves the cursor, and leaves the grid from its first or last column."""
        if (
            isinstance(event, QKeyEvent)
            and event.type() == QEvent.Type.KeyPress
            and event.key() in TAB_KEYS
            and self.currentIndex().isValid()
        ):
            column = self.currentIndex().column() + (-1 if _is_backward(event) else 1)
            if 0 <= column < self.data_model.columnCount():
                self.move_cursor(event)
                return True
        return super().event(event)

    @override
    def keyPressEvent(self, event: QKeyEvent) -> None:
        key, modifiers, keys = event.key(), event.modifiers(), QKeySequence.StandardKey
        if not self.currentIndex().isValid():
            self.select_cell(0, 0)
        if event.matches(keys.Paste):
            self.paste_requested.emit()
        elif event.matches(keys.Copy):
            self.copy_requested.emit()
        elif key == _KEY.Key_Delete and modifiers & Qt.KeyboardModifier.ControlModifier:
            self.row_removal_requested.emit()
        elif event.matches(keys.Cut):
            self.copy_requested.emit()
            self.clear_requested.emit()
        elif key in (_KEY.Key_Delete, _KEY.Key_Backspace):
            self.clear_requested.emit()
        elif key == _KEY.Key_Insert:
            self.row_insertion_requested.emit()
        elif key == _KEY.Key_F2 and modifiers & Qt.KeyboardModifier.ShiftModifier:
            self.edit_name(self.currentIndex().column())
        elif key in ENTER_KEYS:
            self.move_cursor(event)
        elif key == _KEY.Key_Escape:
            event.ignore()
        else:
            super().keyPressEvent(event)
            if isinstance(editor := self.indexWidget(self.currentIndex()), CellEditor):
                editor.is_overwriting = key != _KEY.Key_F2

    def edit_name(self, column_index: int, first_index: int | None = None) -> None:
        """Open an editor on the column's header. Enter then moves to the column `first_index`."""
        self._close_name_editor()
        header, names = self.horizontalHeader(), self.data_model.names
        first_index = column_index if first_index is None else first_index
        self.select_cell(
            self.currentIndex().row() if column_index < len(names) else 0, column_index
        )
        editor = self._name_editor = CellEditor(header.viewport(), "Variable name")
        old_name = names[column_index] if column_index < len(names) else ""
        editor.setText(old_name)
        editor.setPlaceholderText("Name")
        editor.selectAll()

        def commit_name(event: QKeyEvent | None = None) -> None:
            if self._name_editor is not editor:
                return
            self._close_name_editor()
            if (name := editor.text().strip()) not in ("", old_name):
                if self._is_first_value(column_index, name):
                    self.select_cell(0, column_index)
                    self.data_model.cell_edited.emit(0, column_index, name)
                    if event is not None:
                        self.move_cursor(event)
                    return
                self.name_entered.emit(column_index, name)
            if event is None:
                return
            next_index = column_index + (-1 if _is_backward(event) else 1)
            if event.key() in TAB_KEYS and 0 <= next_index <= len(self.data_model.names):
                self.edit_name(next_index, min(first_index, next_index))
            else:
                self.select_cell(self.currentIndex().row(), first_index)

        editor.commit_requested.connect(commit_name)
        editor.focus_lost.connect(commit_name)
        editor.cancel_requested.connect(self._close_name_editor)
        editor.range_paste_requested.connect(self._close_name_editor)
        editor.range_paste_requested.connect(lambda: self.header_paste_requested.emit(column_index))
        position = header.sectionViewportPosition(column_index)
        editor.setGeometry(
            QRect(position, 0, header.sectionSize(column_index), header.sizeHint().height())
        )
        editor.show()
        editor.setFocus()

    def _is_first_value(self, column_index: int, text: str) -> bool:
        """Whether `text` is a number typed into a blank table by a user who skips the names."""
        columns = self.data_model.columns
        is_blank = len(columns) == len(columns[0]) == 1 and columns[0].missing_mask.all()
        return bool(is_blank) and not column_index and is_number(text)

    def _close_name_editor(self) -> None:
        editor, self._name_editor = self._name_editor, None
        if editor is not None:
            if self.window().focusWidget() is editor:
                self.setFocus()
            editor.hide()
            editor.deleteLater()

    def commit_editor(self) -> None:
        """Enter the text that is being typed, for a command whose button takes no focus."""
        editor = self._name_editor or self.indexWidget(self.currentIndex())
        if isinstance(editor, CellEditor):
            editor.commit_requested.emit(None)

    def discard_editors(self) -> None:
        """Close any editor and clear the cursor, for data that is unrelated to the last."""
        self._close_name_editor()
        self.reset()


def _is_backward(event: QKeyEvent) -> bool:
    is_shifted = bool(event.modifiers() & Qt.KeyboardModifier.ShiftModifier)
    return is_shifted or event.key() == _KEY.Key_Backtab
