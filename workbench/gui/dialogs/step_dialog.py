"""The dialog for a data step: its form, its output rows, and the dependency errors it causes."""

import contextlib
from collections.abc import Callable
from dataclasses import dataclass
from typing import override

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QWidget

from workbench.data.dataset import Dataset
from workbench.data.steps.answers import (
    ScoreAnswers,
    ScoredType,
    suggest_word_scores,
)
from workbench.data.steps.categories import BinMethod, Recode
from workbench.data.steps.cell_edit import EditCell
from workbench.data.steps.codebook import Define
from workbench.data.steps.step import Step
from workbench.errors import UserError, quote_text
from workbench.gui.dialogs.fields import CheckList, TextField
from workbench.gui.dialogs.form_dialog import FormDialog
from workbench.gui.dialogs.score_fields import ScoreField
from workbench.gui.dialogs.seed_field import SeedField, describe_shared_seed
from workbench.gui.dialogs.step_fields import OrderField, RecodeField
from workbench.gui.dialogs.step_forms import create_step_form, suggest_variable_name
from workbench.gui.state import ProjectState
from workbench.gui.widgets.data_grid import DataGrid
from workbench.language.tree import Name
from workbench.project.analysis import find_dependency_errors
from workbench.project.pipeline import PipelineResult
from workbench.project.project import Project
from workbench.project.step_insertion import find_insertion_point, with_new_step

MAX_RECODED_LEVELS = 500
_MAX_CONTEXT_COLUMNS = 30  # previewed in addition to the step's output and input columns
_MAX_SHOWN_WARNINGS = 4
_MAX_SHORT_FORM_FIELDS = 5
_SHORT_FORM_HEIGHT = 500
_LONG_FORM_HEIGHT = 620


@dataclass(frozen=True)
class StepPreview:
    step: Step
    old_project: Project
    new_project: Project
    pipeline_result: PipelineResult
    output_data: Dataset
    messages: list[str]
    warnings: list[str]


def _describe_changed_models(step: Step, project: Project) -> list[str]:
    """Name the models in which `step` turns a categorical predictor into a number."""
    if not isinstance(step, ScoreAnswers) or step.suffix or step.result_type != ScoredType.NUMBERS:
        return []
    return [
        f"{project.get_model_name(index)} will have one slope for {name}, in place of dummies."
        for index, model in enumerate(project.models)
        for name in step.columns
        if Name(name) in model.formula.variables and step not in project.steps
    ]


class StepDialog(FormDialog[Step, StepPreview]):
    variable_created = Signal(str)  # the name of the first variable that the step created

    def __init__(self, parent: QWidget, state: ProjectState, step: Step, index: int) -> None:
        self._state, self._step_index, self._input_data = (
            state,
            index,
            state.pipeline_result.intermediate_datasets[index],
        )
        title, fields = create_step_form(step, self._input_data)
        is_new = index == len(state.project.steps)
        super().__init__(
            parent, title, "Add the step" if is_new else "Apply", state.jobs, step, fields
        )
        self._step, self._uses_suggested_name, self.is_edited = step, is_new, not is_new
        self.grid = DataGrid("Preview")
        self.grid.setObjectName("boxed")
        self.build_layout_with_preview(
            self.grid,
            _LONG_FORM_HEIGHT
            if len(fields) > _MAX_SHORT_FORM_FIELDS or "scores" in fields
            else _SHORT_FORM_HEIGHT,
        )
        self.update_dependent_fields("")
        state.data_changed.connect(self._reject_if_stale)

    def _reject_if_stale(self) -> None:
        """Close if the input dataset changed, as when an import finishes with the dialog open."""
        if (
            self.isVisible()
            and self._input_data
            not in self._state.pipeline_result.intermediate_datasets[self._step_index :][:1]
        ):
            self.reject()

    @override
    def update_dependent_fields(self, name: str) -> None:
        """Update the dependent fields. `name` is empty for the initial update."""
        fields = self.fields
        if name == "variable" and isinstance(self._step, Define):
            self._uses_suggested_name = True
            # The variable of a failed step may be absent from the input dataset.
            column = self._input_data.columns.get(fields["variable"].get_value())
            fields["label"].set_value("" if column is None else column.label)
        self._uses_suggested_name &= name != "name"
        if name in ("", "variable") and "variable" in fields:
            self._populate_levels(fields["variable"].get_value())
        if isinstance(reversed_field := fields.get("reversed_items"), CheckList):
            reversed_field.set_options({item: item for item in fields["items"].get_value()})
        if name in ("", "columns") and isinstance(score_field := fields.get("scores"), ScoreField):
            columns = [self._input_data[item] for item in fields["columns"].get_value()]
            score_field.set_suggestions(suggest_word_scores(columns))
        if isinstance(seed_field := fields.get("seed"), SeedField):
            self.set_field_visible("seed", seed_field.is_used)
        if "cuts" in fields:
            self.set_field_visible(
                "cuts", uses_cut_points := fields["method"].get_value() == BinMethod.CUTS
            )
            self.set_field_visible("bin_count", not uses_cut_points)
        if self._uses_suggested_name and "name" in fields:
            with contextlib.suppress(UserError):
                fields["name"].set_value(
                    suggest_variable_name(self.get_form_value(), self._input_data)
                )
        if not name and isinstance(name_field := fields.get("name"), TextField):
            name_field.line_edit.selectAll()

    def _populate_levels(self, variable: str) -> None:
        column = self._input_data.columns.get(variable)
        if isinstance(order_field := self.fields.get("level_order"), OrderField):
            levels = (
                column.levels
                if column is not None and len(column.levels) <= MAX_RECODED_LEVELS
                else ()
            )
            order_field.set_levels(levels)
            self.set_field_visible("level_order", bool(levels))
        if (
            isinstance(recode_field := self.fields.get("changes"), RecodeField)
            and column is not None
        ):

            def handle_levels(levels: list[str]) -> None:
                recode_field.set_levels(levels if len(levels) <= MAX_RECODED_LEVELS else ())
                self.schedule_preview()

            self.scheduler.submit_job(
                "levels", lambda: column.as_factor().get_observed_levels(), handle_levels
            )
            self.finished.connect(lambda: self.scheduler.cancel_queue("levels"))

    @override
    def create_preview_task(self, value: Step) -> Callable[[], StepPreview]:
        analysis, index, input_data = (
            self._state.create_analysis(),
            self._step_index,
            self._input_data,
        )

        def compute_preview() -> StepPreview:
            if isinstance(value, Recode):
                level_count = len(input_data[value.variable].as_factor().get_observed_levels())
                if level_count > MAX_RECODED_LEVELS:
                    raise UserError(
                        f"{quote_text(value.variable)} has {level_count:,} distinct values, which "
                        f"exceeds the maximum of {MAX_RECODED_LEVELS:,} for recoding. Bin it, or "
                        "use "
                        "Compute."
                    )
            step = value.with_row_fingerprints(input_data)
            if isinstance(step, EditCell):
                step = step.with_matching_level(input_data)
            new_analysis = analysis.with_project(analysis.project.with_step(step, index))
            if (
                step_error := new_analysis.pipeline_result.step_error
            ) and step_error.index <= index:
                raise step_error.cause
            output_data = new_analysis.pipeline_result.intermediate_datasets[index + 1]
            output_names = [
                name
                for name in output_data.names
                if name not in input_data or name == value.output_name
            ]
            input_names = [name for name in value.get_input_columns() if name in output_data]
            preview_names = dict.fromkeys(
                [*output_names, *input_names, *output_data.names[:_MAX_CONTEXT_COLUMNS]]
            )
            messages = step.get_messages(input_data, output_data)
            is_new = index == len(analysis.project.steps)
            if is_new and (first_reference := find_insertion_point(analysis.pipeline_result, step)):
                step_index, variable = first_reference
                new_analysis = analysis.with_project(
                    with_new_step(analysis.project, analysis.pipeline_result, step)
                )
                messages.append(
                    f"The codes go before step {step_index + 1}, which uses {variable}."
                )
            return StepPreview(
                step,
                analysis.project,
                new_analysis.project,
                new_analysis.pipeline_result,
                output_data.select_columns(preview_names),
                messages,
                [
                    *step.get_warnings(input_data),
                    *find_dependency_errors(analysis, new_analysis),
                    *_describe_changed_models(step, analysis.project),
                    *describe_shared_seed(step, analysis.project.steps[: self._step_index]),
                ],
            )

        return compute_preview

    @override
    def show_preview(self, preview: StepPreview | None) -> None:
        self.grid.show_data(preview.output_data if preview else self._input_data)
        if preview:
            self.show_message(
                "\n".join([*preview.messages, *preview.warnings[:_MAX_SHOWN_WARNINGS]]),
                "advice" if preview.warnings else "reading",
            )

    @override
    def apply_result(self, value: Step, preview: StepPreview) -> None:
        def update_project(project: Project) -> Project:
            # `with_step` can apply steps. A new cell edit can also set reference levels.
            if project is preview.old_project and not isinstance(preview.step, EditCell):
                return preview.new_project
            if self._step_index < len(project.steps):
                return project.with_step(preview.step, self._step_index)
            return with_new_step(project, self._state.pipeline_result, preview.step)

        self._state.update_project(update_project, preview.pipeline_result)
        if (first_name := preview.output_data.names[0]) not in self._input_data:
            self.variable_created.emit(first_name)
