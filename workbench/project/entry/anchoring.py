"""Keeps exclusions and edits on their cases when data entry changes the numbered data."""

from collections.abc import Callable
from dataclasses import replace

from workbench.data.dataset import Dataset
from workbench.data.steps.cell_edit import EditCell
from workbench.data.steps.rows import Exclude
from workbench.data.steps.step import Step
from workbench.project.case_tracking import anchor_model_rows, update_row_numbers
from workbench.project.fitted_step import SaveFitted
from workbench.project.project import Project
from workbench.project.table_edit_step import EditTable, is_reshape
from workbench.stats.spec import ModelSpec

type RowMap = Callable[[int], int | None]  # an old row number to the new one; None if removed


def _map_model_rows(model: ModelSpec, row_map: RowMap, data: Dataset) -> ModelSpec:
    if not model.excluded_rows:
        return model
    row_numbers = tuple(filter(None, map(row_map, model.excluded_rows)))
    return anchor_model_rows(replace(model, excluded_rows=row_numbers), data)


def _map_step_rows(step: Step, row_map: RowMap, data: Dataset) -> Step | None:
    """Return None if every row that `step` refers to is removed."""
    match step:
        case Exclude():
            row_numbers = tuple(filter(None, map(row_map, step.row_numbers)))
            return Exclude(row_numbers).with_row_fingerprints(data) if row_numbers else None
        case EditCell():
            number = row_map(step.row_number)
            return replace(step, row_number=number).with_row_fingerprints(data) if number else None
        case EditTable():
            rows = tuple((number, cells) for old, cells in step.rows if (number := row_map(old)))
            return replace(step, rows=rows).with_row_fingerprints(data)
        case SaveFitted():
            return replace(step, model=_map_model_rows(step.model, row_map, data))
    return step


def reanchor_rows(project: Project, start: int, data: Dataset, row_map: RowMap = int) -> Project:
    """Renew the row fingerprints from step `start` on, whose input has the numbering of `data`.

    After a reshape, `row_map` does not apply, and the cases are found by their fingerprints.
    """
    steps, data = list(project.steps[:start]), data.get_numbered_data()
    for index, step in enumerate(project.steps[start:], start):
        if is_reshape(step):
            new_steps, models = update_row_numbers(
                project.source.data, (*steps, *project.steps[index:]), project.models
            )
            return replace(project, steps=new_steps, models=models)
        steps += filter(None, [_map_step_rows(step, row_map, data)])
        if isinstance(step, EditTable):
            data = step.append_blank_rows(data)
    models = tuple(_map_model_rows(model, row_map, data) for model in project.models)
    return replace(project, steps=tuple(steps), models=models)
