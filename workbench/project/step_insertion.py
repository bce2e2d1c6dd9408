"""Computes the index at which a new step is inserted.

Most steps are appended. A cell edit or a missing-value code corrects the data, so it is inserted
before the steps that read the uncorrected values. For example, a scale computed from an item must
not include that item's missing-value code 999.
"""

from collections.abc import Iterable
from dataclasses import replace

from workbench.data.coercion import has_only_numeric_levels
from workbench.data.collation import compute_collation_key
from workbench.data.column import Kind, create_text_column
from workbench.data.dataset import Dataset
from workbench.data.steps.cell_edit import MAX_CHECKED_LEVELS, CellEditStep, EditCell
from workbench.data.steps.cell_values import MISSING_TEXTS
from workbench.data.steps.codebook import Define
from workbench.data.steps.step import Step
from workbench.project.pipeline import PipelineResult
from workbench.project.project import Project
from workbench.project.table_edit_step import EditTable, is_reshape


def _is_barrier(
    earlier_step: Step, name: str, step: Define | EditCell, input_data: Dataset
) -> bool:
    """Return whether `step` must stay after `earlier_step`.

    That is the case if `earlier_step` changes the identity or the values of the cells to correct.
    """
    if is_reshape(earlier_step):
        return True
    match earlier_step:
        case EditCell() if earlier_step.variable == name and isinstance(step, EditCell):
            return (
                int(input_data.row_numbers[earlier_step.find_row_index(input_data)])
                == step.row_number
            )
        case EditCell() if earlier_step.variable == name and isinstance(step, Define):
            old_value = input_data[name].format_cell(earlier_step.find_row_index(input_data))
            return old_value in step.missing_codes or earlier_step.value in step.missing_codes
        case EditTable() if isinstance(step, Define) and name in earlier_step.get_input_columns():
            texts = earlier_step.list_column_texts(input_data, name)
            old_values = map(input_data[name].format_cell, input_data.get_row_indices(list(texts)))
            return not {*texts.values(), *old_values}.isdisjoint(step.missing_codes)
    return name in earlier_step.get_output_names() and not isinstance(earlier_step, Define)


def find_insertion_point(pipeline_result: PipelineResult, step: Step) -> tuple[int, str] | None:
    """Find the first step that reads the variable that `step` corrects.

    Return its index and the variable's name at that index, or None if `step` can be appended.
    """
    if not isinstance(step, Define | EditCell) or (
        isinstance(step, Define) and not step.missing_codes
    ):
        return None
    name, insertion_point = step.variable, None
    for index, earlier_step in reversed(list(enumerate(pipeline_result.steps))):
        if _is_barrier(earlier_step, name, step, pipeline_result.intermediate_datasets[index]):
            break
        if isinstance(earlier_step, Define) and earlier_step.name == name:
            name = earlier_step.variable
        if name not in pipeline_result.intermediate_datasets[index]:
            break
        if name in earlier_step.get_input_columns() and not isinstance(
            earlier_step, Define | CellEditStep
        ):
            insertion_point = index, name
    return insertion_point


def set_explicit_references(
    project: Project, data: Dataset, name: str, texts: Iterable[str]
) -> Project:
    """Make the default reference level explicit if one of `texts` sorts before it."""
    column = data[name]
    if column.kind != Kind.TEXT or len(column.levels) > MAX_CHECKED_LEVELS:
        return project
    levels = column.get_observed_levels()
    new_levels = {text.strip() for text in texts}.difference(MISSING_TEXTS, levels)
    if not (levels and new_levels) or has_only_numeric_levels(create_text_column(new_levels)):
        return project
    reference = levels[0]
    if min(reference, *new_levels, key=compute_collation_key) == reference:
        return project
    models = tuple(
        model.with_reference(name, reference)
        if name in model.formula.column_names and name not in dict(model.references)
        else model
        for model in project.models
    )
    return replace(project, models=models)


def with_new_step(project: Project, pipeline_result: PipelineResult, step: Step) -> Project:
    """Insert or append `step`. `pipeline_result` must match `project` and have no step error."""
    if isinstance(step, EditCell):
        step = step.with_row_fingerprints(pipeline_result.data)
        project = set_explicit_references(
            project, pipeline_result.data, step.variable, [step.value]
        )
    if (insertion_point := find_insertion_point(pipeline_result, step)) is None:
        return project.with_step(step)
    index, name = insertion_point
    data = pipeline_result.intermediate_datasets[index]

    def insert_step(correction_step: Step) -> Project:
        return replace(
            project, steps=(*project.steps[:index], correction_step, *project.steps[index:])
        )

    if isinstance(step, EditCell):
        return insert_step(replace(step, variable=name))
    assert isinstance(step, Define), f"expected a Define step, got {type(step).__name__}"
    corrected_project = insert_step(
        Define(name, name, data[name].label, missing_codes=step.missing_codes)
    )
    remaining_step = replace(step, missing_codes=())
    is_no_op = remaining_step == Define(
        step.variable, step.variable, pipeline_result.data[step.variable].label
    )
    return corrected_project if is_no_op else corrected_project.with_step(remaining_step)
