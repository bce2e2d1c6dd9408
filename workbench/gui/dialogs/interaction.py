"""The dialog for selecting the variables of an interaction."""

from collections.abc import Callable, Sequence

from PySide6.QtWidgets import QWidget

from workbench.gui.dialogs.base import Dialog
from workbench.gui.dialogs.fields import CheckList
from workbench.gui.widgets import create_column_layout, create_label

_INTERACTION_ORDERS = (2, 3)
_DIALOG_WIDTH = 380
_DIALOG_HEIGHT = 440


class InteractionDialog(Dialog):
    def __init__(
        self,
        parent: QWidget,
        variable_names: Sequence[str],
        on_accept: Callable[[Sequence[str]], object],
    ) -> None:
        super().__init__(parent, "Add an interaction", "Add")
        self.variable_list, self._preview_label = (
            CheckList("Variables", {name: name for name in variable_names}),
            create_label(style="muted", wrap=True),
        )
        self.variable_list.changed.connect(self._validate_selection)
        self.accepted.connect(lambda: on_accept(self.variable_list.get_value()))
        self.build_layout(
            create_column_layout(self.variable_list, self._preview_label),
            _DIALOG_WIDTH,
            _DIALOG_HEIGHT,
        )
        self._validate_selection()

    def _validate_selection(self) -> None:
        checked_names = self.variable_list.get_value()
        self.ok_button.setEnabled(len(checked_names) in _INTERACTION_ORDERS)
        self._preview_label.setText(
            f"Adds {' × '.join(checked_names)} and its lower-order terms."
            if self.ok_button.isEnabled()
            else "Tick two or three variables."
        )
