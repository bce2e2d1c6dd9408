"""The list of data steps, in execution order."""

from typing import override

from PySide6.QtCore import Qt
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QListWidget, QWidget

from workbench.gui.controllers.step_controller import StepController
from workbench.gui.state import ProjectState
from workbench.gui.widgets import (
    create_button,
    create_column_layout,
    create_container,
    create_label,
    create_row_layout,
)
from workbench.gui.widgets.theme import get_colour


class StepList(QWidget):
    def __init__(self, state: ProjectState, step_controller: StepController) -> None:
        super().__init__()
        self._state = state
        self.list_widget = QListWidget()
        self.list_widget.setAccessibleName("Steps")
        self.list_widget.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.edit_button = create_button(
            "Edit…", lambda: step_controller.edit_step(self.list_widget.currentRow())
        )
        self.remove_button = create_button(
            "Remove", lambda: step_controller.remove_step(self.list_widget.currentRow())
        )
        self._placeholder_label = create_label(
            "No steps yet. Use Add a step to compute, recode, filter, reshape or join. The "
            "file itself is never changed.",
            "muted",
            wrap=True,
        )
        self._placeholder_label.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self._list_container = create_container(
            create_row_layout(
                self.list_widget, create_column_layout(self.edit_button, self.remove_button, None)
            )
        )
        self.setLayout(
            create_row_layout(self._placeholder_label, self._list_container, margins=(16, 8, 16, 8))
        )
        self.list_widget.doubleClicked.connect(lambda: self.edit_button.click())
        self._item_texts: list[str] = []
        state.changed.connect(self._refresh_list)
        state.data_changed.connect(self._refresh_list)

    @override
    def keyPressEvent(self, event: QKeyEvent) -> None:
        key = Qt.Key
        buttons_by_key = {
            key.Key_Return: self.edit_button,
            key.Key_Enter: self.edit_button,
            key.Key_Delete: self.remove_button,
        }
        if self._item_texts and (target_button := buttons_by_key.get(key(event.key()))):
            target_button.click()
        else:
            super().keyPressEvent(event)

    def _refresh_list(self) -> None:
        project, pipeline_result = self._state.project, self._state.pipeline_result
        step_error = pipeline_result.step_error if pipeline_result.is_current_for(project) else None
        lines = [
            f"{step_number}.  {step.describe_with_cells()}"
            for step_number, step in enumerate(project.steps, 1)
        ]
        if step_error:
            lines[step_error.index] += f"  —  {step_error.cause}"
        if lines != self._item_texts:
            self._item_texts, current_index = lines, self.list_widget.currentRow()
            self.list_widget.clear()
            self.list_widget.addItems(lines)
            self.list_widget.setCurrentRow(
                current_index if 0 <= current_index < len(lines) else len(lines) - 1
            )
            for index in range(step_error.index, len(lines)) if step_error else ():
                self.list_widget.item(index).setForeground(
                    get_colour("danger" if step_error and index == step_error.index else "faint")
                )
        self._placeholder_label.setVisible(not lines)
        self._list_container.setVisible(bool(lines))
