"""The field that lists the edits of an EditTable step, so that some can be discarded."""

from typing import Any, override

from workbench.data.dataset import Dataset
from workbench.data.row_fingerprints import NOT_FOUND, find_cases
from workbench.gui.dialogs.fields import CheckList, Field
from workbench.gui.widgets import create_row_layout
from workbench.project.table_edit_step import EditedRow, EditTable, RowCells


def _describe_cells(cells: RowCells) -> str:
    return ", ".join(f"{name} = {text or 'missing'}" for name, text in cells)


class EditedRowsField(Field):
    """A row whose case is not found starts unchecked. Checking it edits the row of that number."""

    def __init__(self, step: EditTable, data: Dataset) -> None:
        numbers = find_cases(data, step.row_numbers, step.row_fingerprints).tolist()
        self._rows: dict[str, EditedRow] = {}
        self._found_keys, options = list[str](), {}
        for index, (number, (old_number, cells)) in enumerate(zip(numbers, step.rows, strict=True)):
            key, is_found = str(index), number != NOT_FOUND
            self._rows[key] = number or old_number, cells
            suffix = "" if is_found else " (case not found)"
            options[key] = f"Row {number or old_number:,}{suffix}: {_describe_cells(cells)}"
            self._found_keys += [key] * is_found
        self.check_list = CheckList("Edits to keep", options)
        super().__init__(self.check_list.list_widget, self.check_list.name)
        self.check_list.changed.connect(self.changed)
        self.setLayout(create_row_layout(self.check_list))

    @override
    def get_value(self) -> tuple[EditedRow, ...]:
        return tuple(self._rows[key] for key in self.check_list.get_value())

    @override
    def set_value(self, value: Any) -> None:
        self.check_list.set_value(self._found_keys)
