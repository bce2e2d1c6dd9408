"""The dialog that asks how to read an ambiguous import before the data is exported."""

from collections.abc import Callable

from PySide6.QtWidgets import QButtonGroup, QRadioButton, QWidget

from workbench.data.source import AmbiguousImportError, Resolution
from workbench.gui.dialogs.base import Dialog
from workbench.gui.widgets import create_column_layout, create_label, escape_mnemonic

_DIALOG_WIDTH = 480
_DIALOG_HEIGHT = 200
_SPACING = 8


class AmbiguityDialog(Dialog):
    """No resolution is preselected, because any default could export wrong values."""

    def __init__(
        self,
        parent: QWidget,
        error: AmbiguousImportError,
        on_accept: Callable[[Resolution], object],
    ) -> None:
        super().__init__(parent, "Export the data", "Continue")
        resolutions, button_group = error.issue.resolutions, QButtonGroup(self)
        for index, resolution in enumerate(resolutions):
            button_group.addButton(QRadioButton(escape_mnemonic(resolution.label)), index)
        self.ok_button.setEnabled(False)
        button_group.idToggled.connect(lambda: self.ok_button.setEnabled(True))
        self.accepted.connect(lambda: on_accept(resolutions[button_group.checkedId()]))
        self.build_layout(
            create_column_layout(
                create_label(str(error), wrap=True),
                create_label("The exported values depend on your answer.", "muted"),
                *button_group.buttons(),
                None,
                spacing=_SPACING,
            ),
            _DIALOG_WIDTH,
            _DIALOG_HEIGHT,
        )
