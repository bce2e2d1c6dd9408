"""The grid's commands on the selected cells, rows and columns, and their menu items."""

import csv
import io
from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QApplication, QMenu

from workbench.gui.controllers.entry_controller import MAX_EDITED_CELLS, EntryController
from workbench.gui.controllers.export_controller import ExportController
from workbench.gui.grid.editable_grid import CellRange, EditableGrid
from workbench.gui.grid.editors import has_clipboard_range
from workbench.gui.state import ProjectState
from workbench.gui.widgets import Handler, add_menu_item
from workbench.project.entry.structure import can_insert_rows
from workbench.project.entry.typed_source import is_blank_source
from workbench.report.codebook import build_data_table


class GridCommands:
    def __init__(
        self,
        grid: EditableGrid,
        state: ProjectState,
        entry_controller: EntryController,
        export_controller: ExportController,
        import_clipboard: Handler,
    ) -> None:
        self._grid, self._model, self._state = grid, grid.data_model, state
        self._entry_controller, self._export_controller = entry_controller, export_controller
        self._import_clipboard = import_clipboard
        grid.data_model.cell_edited.connect(entry_controller.edit_cell)
        grid.name_entered.connect(entry_controller.set_column_name)
        grid.paste_requested.connect(self.paste_cells)
        grid.header_paste_requested.connect(self.paste_cells)
        grid.copy_requested.connect(self.copy_cells)
        grid.clear_requested.connect(self.clear_cells)
        grid.row_insertion_requested.connect(self.insert_rows)
        grid.row_removal_requested.connect(self.remove_rows)

    def _get_data_ranges(self) -> list[CellRange]:
        """Return the selected ranges without the blank rows and columns."""
        return [
            CellRange(
                range(rows.start, min(rows.stop, self._model.row_count)),
                range(columns.start, min(columns.stop, len(self._model.names))),
            )
            for rows, columns in self._grid.get_selected_ranges()
        ]

    def _is_within_limit(self, cell_count: int) -> bool:
        if cell_count > MAX_EDITED_CELLS:
            self._entry_controller.show_error(
                f"{cell_count:,} cells exceed the maximum of {MAX_EDITED_CELLS:,} for one edit. "
                "Use Data ▸ Compute, or File ▸ Open a table from the clipboard."
            )
        return cell_count <= MAX_EDITED_CELLS

    def _fill_ranges(self, ranges: list[CellRange], text: str) -> None:
        if self._is_within_limit(sum(len(rows) * len(columns) for rows, columns in ranges)):
            self._entry_controller.enter_cells(
                {
                    (self._model.get_row_index(row), column): text
                    for rows, columns in ranges
                    for row in rows
                    for column in columns
                }
            )

    def clear_cells(self) -> None:
        self._fill_ranges(self._get_data_ranges(), "")

    def copy_cells(self) -> None:
        """Copy whole rows as a table with a header, and one range as tab-separated cells."""
        ranges, selection = self._get_data_ranges(), self._state.selection
        is_range = len(ranges) == 1 and self._grid.selectionModel().hasSelection()
        is_whole_rows = self._grid.selectionModel().isRowSelected(self._grid.currentIndex().row())
        if len(selection) and (is_whole_rows or not is_range):
            self._export_controller.copy_table(build_data_table(self._state.data, selection))
        elif ranges and self._is_within_limit(len(ranges[0].rows) * len(ranges[0].columns)):
            buffer = io.StringIO()
            csv.writer(buffer, "excel-tab", lineterminator="\n").writerows(
                [
                    self._model.index(row, column).data(Qt.ItemDataRole.EditRole)
                    for column in ranges[0].columns
                ]
                for row in ranges[0].rows
            )
            QApplication.clipboard().setText(buffer.getvalue())

    def paste_cells(self, header_index: int | None = None) -> None:
        """Paste at the selection. With `header_index`, the first row names the columns from it."""
        if is_blank_source(self._state.project.source) and has_clipboard_range():
            self._import_clipboard()
            return
        text, ranges = QApplication.clipboard().text(), self._grid.get_selected_ranges()
        try:
            rows = [row or [""] for row in csv.reader(io.StringIO(text, newline=""), "excel-tab")]
        except csv.Error as error:
            self._entry_controller.show_error(f"The clipboard’s text is not a table: {error}.")
            return
        if not (rows and ranges and self._is_within_limit(sum(map(len, rows)))):
            return
        if len(rows) == len(rows[0]) == 1:
            self._fill_ranges(ranges, rows[0][0])
            return
        top, left, names = ranges[0].rows.start, ranges[0].columns.start, {}
        if header_index is not None:
            top, left = 0, header_index
            names = {
                index: name.strip() for index, name in enumerate(rows.pop(0), left) if name.strip()
            }
        texts = {
            (self._model.get_row_index(view_row), column): cell
            for view_row, row in enumerate(rows, top)
            for column, cell in enumerate(row, left)
        }
        self._entry_controller.enter_cells(texts, names)

    def insert_rows(self) -> None:
        if not (ranges := self._get_data_ranges()):
            return
        rows, is_appended = ranges[0].rows, not can_insert_rows(self._state.project)
        row_count = 1 if is_appended else max(len(rows), 1)
        self._entry_controller.insert_rows(self._model.get_row_index(rows.start), row_count)
        view_row = self._model.row_count - 1 if is_appended else rows.start
        self._grid.select_cell(view_row, ranges[0].columns.start)

    def remove_rows(self) -> None:
        """Remove the selected rows, or else the row of the cursor."""
        row_indices, view_row = self._state.selection.tolist(), self._grid.currentIndex().row()
        if not row_indices and 0 <= view_row < self._model.row_count:
            row_indices = [self._model.get_row_index(view_row)]
        if row_indices:
            self._entry_controller.remove_rows(self._state.data.row_numbers[row_indices].tolist())

    def add_cell_items(self, menu: QMenu) -> None:
        is_typed = can_insert_rows(self._state.project)
        add_menu_item(
            menu, "Edit this cell\tF2", partial(self._grid.edit, self._grid.currentIndex())
        )
        add_menu_item(menu, "Copy\tCtrl+C", self.copy_cells)
        add_menu_item(menu, "Paste\tCtrl+V", self.paste_cells)
        add_menu_item(menu, "Clear the cells\tDel", self.clear_cells)
        menu.addSeparator()
        add_menu_item(
            menu, f"{'Insert rows above' if is_typed else 'Add a row'}\tIns", self.insert_rows
        )
        add_menu_item(menu, "Remove the selected rows\tCtrl+Del", self.remove_rows)

    def add_column_items(self, menu: QMenu, column_index: int) -> None:
        names = self._model.names
        add_menu_item(menu, "Add a variable", partial(self._grid.edit_name, len(names)))
        if column_index < len(names):
            remove_column = partial(self._entry_controller.remove_column, names[column_index])
            add_menu_item(menu, "Rename\tShift+F2", partial(self._grid.edit_name, column_index))
            add_menu_item(menu, "Remove this variable", remove_column)
