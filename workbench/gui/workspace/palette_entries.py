"""The command palette's entries for the views, models and variables of the open project."""

from functools import partial

from workbench.gui.commands.search import PaletteEntry
from workbench.gui.workspace.navigator import DESTINATIONS, Destination
from workbench.gui.workspace.workspace import Workspace
from workbench.report.registry import VIEWS

_MAX_FORMULA_LENGTH = 200
_DOCUMENT_ALIASES = ("report", "write-up", "manuscript", "output viewer", "R Markdown", "Quarto")


def _create_view_entry(workspace: Workspace, destination: Destination) -> PaletteEntry:
    navigator, view_id = workspace.navigator, destination.view_id
    is_offered = navigator.is_offered(destination)
    return PaletteEntry(
        destination.title,
        destination.section.label,
        partial(navigator.show_destination, destination) if is_offered else None,
        VIEWS[view_id].aliases if view_id else _DOCUMENT_ALIASES,
        explanation=workspace.state.unavailable_views.get(view_id, "") if view_id else "",
    )


def list_workspace_entries(workspace: Workspace) -> list[PaletteEntry]:
    state = workspace.state
    entries = [_create_view_entry(workspace, destination) for destination in DESTINATIONS]
    entries += (
        PaletteEntry(
            state.project.get_model_name(index),
            "Models",
            partial(
                workspace.run_with_builder,
                partial(workspace.results.model_tabs.tabs.setCurrentIndex, index),
            ),
            (f"Model {index + 1}", model.formula.text[:_MAX_FORMULA_LENGTH]),
            is_project_content=True,
        )
        for index, model in enumerate(state.project.models)
    )
    entries += (
        PaletteEntry(
            name,
            "Variables",
            partial(workspace.show_variable, name),
            (column.label,) if column.label else (),
            is_project_content=True,
        )
        for name, column in state.data.columns.items()
    )
    return entries
