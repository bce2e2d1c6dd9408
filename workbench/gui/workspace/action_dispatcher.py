"""Executes the commands that the buttons of a page send."""

from dataclasses import dataclass, replace

from workbench.data.row_fingerprints import compute_row_fingerprints
from workbench.errors import format_count
from workbench.gui.chrome.status import StatusBar
from workbench.gui.controllers.export_controller import ExportController
from workbench.gui.controllers.import_controller import ImportController
from workbench.gui.controllers.source_controller import SourceController
from workbench.gui.controllers.step_controller import StepController
from workbench.gui.grid.pane import DataPane
from workbench.gui.report.actions import add_to_report
from workbench.gui.results.item_commands import AddToReport, CopyItem, ItemCommand, SaveItem
from workbench.gui.state import ProjectState
from workbench.report import commands
from workbench.report.items import Action, PageCommand


@dataclass
class ActionDispatcher:
    state: ProjectState
    status: StatusBar
    data_pane: DataPane
    exports: ExportController
    imports: ImportController
    sources: SourceController
    steps: StepController
    _executed_action: Action | None = None

    def execute_action(self, action: Action | ItemCommand) -> None:
        if not isinstance(action, Action):
            if not self.state.is_stale:
                self._execute_item_command(action)
        elif not self.state.is_stale or self._is_valid_on_stale_page(action):
            self._executed_action = action
            self._execute_page_command(action.command)

    def _is_valid_on_stale_page(self, action: Action) -> bool:
        """Return whether `action` still refers to the current data and model.

        A click that commits a pending text edit makes the page stale before the button fires.
        The second click of a double-click must not execute `action` again.
        """
        page, project = self.state.page, self.state.project
        return (
            action is not self._executed_action
            and page is not None
            and (page.project.sources, page.project.steps, page.project.model)
            == (project.sources, project.steps, project.model)
        )

    def _execute_item_command(self, command: ItemCommand) -> None:
        match command:
            case CopyItem(item):
                self.exports.copy_item(item)
            case SaveItem(item):
                self.exports.save_item(item)
            case AddToReport(item):
                self.status.show_message(add_to_report(self.state, item))

    def _execute_page_command(self, command: PageCommand) -> None:
        match command:
            case commands.UpdateProject(transform):
                self.state.update_project(transform)
            case commands.ShowRows(row_indices):
                self.data_pane.set_row_filter(row_indices, "left out")
            case commands.AddStep(step_type, variable):
                self.steps.add_step(step_type, variable)
            case commands.EditStep(step_index):
                self.steps.edit_step(step_index)
            case commands.ResolveImportIssue(source, issue, resolution):
                self.sources.resolve_issue(source, issue, resolution)
            case commands.RefitWithoutSelection():
                self.refit_without_selection()
            case commands.ChoosePredictionFile():
                self.imports.choose_prediction_source()
            case commands.SaveScript():
                self.exports.save_script()
            case _:
                raise TypeError(f"no handler for command type {type(command).__name__}")

    def refit_without_selection(self) -> None:
        state = self.state
        if not len(state.selection):
            self.status.show_message(
                "Select rows first: click one in the table, or drag over points in a plot."
            )
            return
        model, row_numbers = state.project.model, state.data.row_numbers[state.selection].tolist()
        excluded_rows = tuple(sorted({*model.excluded_rows, *row_numbers}))
        name = f"Without {format_count(len(excluded_rows), 'row')}"
        row_fingerprints = compute_row_fingerprints(state.data, excluded_rows)
        new_model = replace(
            model, excluded_rows=excluded_rows, row_fingerprints=row_fingerprints, name=name
        )
        state.select_rows(())
        state.update_project(lambda project: project.add_model(new_model))
