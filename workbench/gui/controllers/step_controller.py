"""Adds, edits and removes pipeline steps from the GUI."""

from collections.abc import Callable, Sequence

from workbench.data.source import Source
from workbench.data.steps.columns import DropColumns
from workbench.data.steps.join import Join
from workbench.data.steps.rows import Exclude
from workbench.data.steps.step import Step
from workbench.gui.controllers.context import WindowContext
from workbench.gui.controllers.import_controller import ImportController
from workbench.gui.dialogs.step_dialog import StepDialog
from workbench.gui.dialogs.step_forms import create_default_step
from workbench.gui.state import ProjectState
from workbench.project.analysis import find_dependency_errors
from workbench.project.fitted_step import SaveFitted

_MAX_REPORTED_ERRORS = 3
_BANNER_KEY = "step"


class StepController:
    def __init__(
        self,
        context: WindowContext,
        state: ProjectState,
        import_controller: ImportController,
        get_current_variable: Callable[[], str],
        on_variable_created: Callable[[str], None],
    ) -> None:
        self._context, self._state, self._import_controller = context, state, import_controller
        self._get_current_variable = get_current_variable
        self._on_variable_created = on_variable_created
        self._banner_version = 0  # the project version that the banner refers to
        state.changed.connect(self._remove_stale_banner)

    def add_step(self, step_type: str, variable: str = "") -> None:
        state = self._state
        if not state.is_data_current:
            self._context.status.show_message(
                "A step is still running or has failed. Wait for it, or correct it under Steps."
            )
        elif step_type == "join":
            self._import_controller.prompt_related_source(
                "Choose the file to join", self._prompt_join
            )
        elif step_type == "fitted":
            self._open_step_dialog(SaveFitted(state.project.model, ""))
        elif step_type == "exclude":
            self._open_step_dialog(Exclude(tuple(state.data.row_numbers[state.selection].tolist())))
        elif step_type == "drop":
            self._open_step_dialog(DropColumns((variable,) if variable else ()))
        else:
            self._open_step_dialog(
                create_default_step(
                    step_type,
                    state.data,
                    variable or self._get_current_variable(),
                )
            )

    def _prompt_join(self, right_source: Source) -> None:
        if self._state.is_data_current:
            right_names_by_lowercase = {
                name.lower(): name
                for name, column in right_source.data.columns.items()
                if not column.shapes
            }
            key = next(
                (
                    name
                    for name in self._state.data.names
                    if name.lower() in right_names_by_lowercase
                ),
                "",
            )
            self._open_step_dialog(
                Join(right_source, key, right_names_by_lowercase.get(key.lower(), ""))
            )

    def _open_step_dialog(self, step: Step, index: int | None = None) -> None:
        """Open the dialog for `step`, which is at `index`, or is appended if `index` is None."""
        step_index = len(self._state.project.steps) if index is None else index
        dialog = StepDialog(self._context.parent, self._state, step, step_index)
        dialog.variable_created.connect(self._on_variable_created)
        dialog.open()

    def edit_step(self, index: int) -> None:
        state = self._state
        if state.pipeline_result.is_current_for(state.project) and index < len(
            state.pipeline_result.intermediate_datasets
        ):
            self._open_step_dialog(state.project.steps[index], index)
        else:
            self._context.status.show_message(
                "An earlier step is still running or has failed. Wait for it, or correct it first."
            )

    def remove_step(self, index: int) -> None:
        old_analysis = self._state.create_analysis()
        self._state.update_project(lambda project: project.with_step(None, index))
        new_analysis, version = self._state.create_analysis(), self._state.version

        def report_errors(dependency_errors: list[str]) -> None:
            if dependency_errors and version == self._state.version:
                text = f"The step is removed. {' '.join(dependency_errors[:_MAX_REPORTED_ERRORS])}"
                self._show_banner(text, [("Undo", self._state.undo_change)])

        self._context.jobs.submit_job(
            "preview", lambda: find_dependency_errors(old_analysis, new_analysis), report_errors
        )

    def _show_banner(self, text: str, buttons: Sequence[tuple[str, Callable[[], None]]]) -> None:
        """Show a banner until the project changes."""
        self._banner_version = self._state.version
        self._context.banners.show_banner(_BANNER_KEY, text, "advice", buttons)

    def _remove_stale_banner(self) -> None:
        if self._state.version != self._banner_version:
            self._context.banners.remove_banners(_BANNER_KEY)
