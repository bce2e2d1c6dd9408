"""The row below the outcome: the model type, from the registry, and the event."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QWidget

from workbench.gui.state import ProjectState
from workbench.gui.widgets import ComboBox, create_container, create_label, create_row_layout
from workbench.stats.estimators.registry import FAMILIES
from workbench.stats.spec import DEFAULT_FAMILY


class ModelTypeRow(QWidget):
    """Offers the families that suit the outcome. Only the user changes the family.

    The row is hidden if the default family is the only choice.
    """

    def __init__(self, state: ProjectState) -> None:
        super().__init__()
        self._state = state
        self.family, self.event_level = ComboBox("Kind of model"), ComboBox("Event")
        self._event_row = create_container(
            create_row_layout(create_label("Event", "small"), self.event_level)
        )
        self.setLayout(create_row_layout(self.family, self._event_row))
        self.family.value_selected.connect(lambda name: state.update_model(family=name))
        self.event_level.value_selected.connect(lambda level: state.update_model(event=level))

    def refresh_controls(self) -> None:
        model, levels = self._state.project.model, self._state.levels
        labels = {
            name: levels.family_names.get(name, family.display_name)
            for name, family in FAMILIES.items()
            if name in levels.family_names or name == model.family or not model.formula.outcome
        }
        has_choice = len(labels) > 1 and model.formula.outcome is not None
        self.setVisible(has_choice or model.family != DEFAULT_FAMILY)
        self.family.set_options(labels.items(), model.family)
        for index, name in enumerate(labels):
            self.family.setItemData(index, FAMILIES[name].description, Qt.ItemDataRole.ToolTipRole)
            if name == model.family:
                self.family.setToolTip(FAMILIES[name].description)
        self._event_row.setVisible(levels.has_event)
        self.event_level.set_options(
            ((level, level) for level in levels.outcome), model.event or levels.default_event
        )
