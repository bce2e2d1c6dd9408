"""The model tab bar, with commands to switch, add, duplicate, rename and delete models."""

from dataclasses import replace

from PySide6.QtCore import QPoint, Qt
from PySide6.QtWidgets import QInputDialog, QMenu, QWidget

from workbench.errors import truncate_text
from workbench.gui.state import ProjectState
from workbench.gui.widgets import (
    TabBar,
    add_menu_item,
    create_button,
    create_menu_button,
    create_row_layout,
    format_tooltip,
)
from workbench.stats.spec import ModelSpec

_MAX_TAB_NAME_LENGTH = 32
_MAX_TOOLTIP_LENGTH = 300


class ModelTabs(QWidget):
    def __init__(self, state: ProjectState) -> None:
        super().__init__()
        self._state = state
        self.tabs = TabBar("Models", "pills")
        self.tabs.tab_selected.connect(
            lambda index: state.update_project(
                lambda project: project.with_active_model(project.model_ids[index])
            )
        )
        self.tabs.tabBarDoubleClicked.connect(lambda: self.prompt_model_name())
        self.tabs.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
        self.tabs.customContextMenuRequested.connect(self._show_context_menu)
        self.duplicate_button = create_button(
            "Duplicate", self.duplicate_model, "link", "Duplicate this model (Ctrl+D)"
        )
        self.new_button = create_button("New", self.add_model, "link", "New model (Ctrl+T)")
        overflow_button = create_menu_button(
            "⋯", self._populate_menu, "icon", "Rename or delete this model"
        )
        self.setLayout(
            create_row_layout(
                self.tabs, self.duplicate_button, self.new_button, overflow_button, None, spacing=4
            )
        )
        state.changed.connect(self._refresh_tabs)

    def _refresh_tabs(self) -> None:
        project = self._state.project
        names = [truncate_text(model.name, _MAX_TAB_NAME_LENGTH) for model in project.models]
        self.tabs.set_tabs(
            [
                f"{index + 1}  {name}" if name else project.get_model_name(index)
                for index, name in enumerate(names)
            ],
            project.active_model_index,
        )
        for index, model in enumerate(project.models):
            self.tabs.setTabToolTip(index, format_tooltip(model.formula.text[:_MAX_TOOLTIP_LENGTH]))

    def _populate_menu(self, menu: QMenu) -> None:
        for text, handler in (
            ("Rename…", self.prompt_model_name),
            ("Duplicate", self.duplicate_model),
            ("Delete", self.delete_model),
        ):
            add_menu_item(menu, text, handler)

    def _show_context_menu(self, point: QPoint) -> None:
        if (index := self.tabs.tabAt(point)) >= 0:
            self.tabs.setCurrentIndex(index)
            menu = QMenu(self)
            menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
            self._populate_menu(menu)
            menu.popup(self.tabs.mapToGlobal(point))

    def add_model(self) -> None:
        """Add an empty model with the active model's weights, covariance type and cluster.

        These settings describe the data, so they usually apply to every model.
        """
        model = self._state.project.model
        empty_model = ModelSpec(
            covariance_type=model.covariance_type,
            cluster=model.cluster,
            weights=model.weights,
            weight_type=model.weight_type,
        )
        self._state.update_project(lambda project: project.add_model(empty_model))

    def duplicate_model(self) -> None:
        self._state.update_project(
            lambda project: project.add_model(
                replace(project.model, name=project.model.name and f"{project.model.name} (copy)")
            )
        )

    def delete_model(self) -> None:
        self._state.update_project(lambda project: project.without_model())

    def select_adjacent_model(self, offset: int) -> None:
        self._state.update_project(
            lambda project: project.with_active_model(
                project.model_ids[(project.active_model_index + offset) % len(project.models)]
            )
        )

    def prompt_model_name(self) -> None:
        project, dialog = self._state.project, QInputDialog(self)
        dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        dialog.setWindowTitle("Rename the model")
        dialog.setLabelText("Name")
        dialog.setTextValue(project.get_model_name(project.active_model_index))
        dialog.textValueSelected.connect(lambda name: self._state.update_model(name=name.strip()))
        dialog.open()
