"""The dialog that lists the contents of a copy to share before it is saved."""

from collections.abc import Callable, Mapping

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QGridLayout, QWidget

from workbench.gui.dialogs.base import Dialog
from workbench.gui.widgets import (
    create_column_layout,
    create_container,
    create_label,
    create_scroll_area,
    create_separator,
)

_DIALOG_WIDTH = 620
_DIALOG_HEIGHT = 420
_COLUMN_SPACING = 18
_ROW_SPACING = 12
_INTRODUCTION = (
    "The copy is a project with only the rows and columns that your models use, and it gives the "
    "same results. Check that you may share everything that it holds."
)


class SharedCopyDialog(Dialog):
    def __init__(
        self, parent: QWidget, contents: Mapping[str, str], on_accept: Callable[[], object]
    ) -> None:
        super().__init__(parent, "Copy to share", "Save…")
        grid = QGridLayout()
        grid.setContentsMargins(0, 0, 0, 0)
        grid.setHorizontalSpacing(_COLUMN_SPACING)
        grid.setVerticalSpacing(_ROW_SPACING)
        grid.setColumnStretch(1, 1)
        grid.setRowStretch(len(contents), 1)
        for row, (heading, text) in enumerate(contents.items()):
            grid.addWidget(create_label(heading, "muted"), row, 0, Qt.AlignmentFlag.AlignTop)
            grid.addWidget(create_label(text, wrap=True), row, 1)
        scroll_area = create_scroll_area(create_container(grid))
        scroll_area.setAccessibleName("Contents of the copy")
        self.accepted.connect(on_accept)
        self.build_layout(
            create_column_layout(
                create_label(_INTRODUCTION, wrap=True),
                create_separator(),
                scroll_area,
                spacing=_ROW_SPACING,
            ),
            _DIALOG_WIDTH,
            _DIALOG_HEIGHT,
        )
