"""The dialog for selecting one table of a file that contains several."""

from collections.abc import Callable, Mapping

from PySide6.QtWidgets import QListWidget, QWidget

from workbench.errors import quote_text
from workbench.gui.dialogs.base import Dialog
from workbench.gui.widgets import create_column_layout, create_label

_DIALOG_WIDTH = 440
_DIALOG_HEIGHT = 300


class TableSelectionDialog(Dialog):
    def __init__(
        self,
        parent: QWidget,
        file_name: str,
        table_sizes: Mapping[str, str],
        on_accept: Callable[[str], object],
    ) -> None:
        super().__init__(parent, "Choose a table", "Open")
        self.table_list = QListWidget()
        self.table_list.setAccessibleName("Tables")
        self.table_list.addItems([f"{name}   ({size})" for name, size in table_sizes.items()])
        self.table_list.setCurrentRow(0)
        self.table_list.doubleClicked.connect(self.accept)
        self.accepted.connect(lambda: on_accept(list(table_sizes)[self.table_list.currentRow()]))
        self.build_layout(
            create_column_layout(
                create_label(
                    f"{quote_text(file_name)} holds {len(table_sizes)} tables. Which one?",
                    wrap=True,
                ),
                self.table_list,
            ),
            _DIALOG_WIDTH,
            _DIALOG_HEIGHT,
        )
