"""Adds, renames and removes rows and columns. Each function needs a result with no step error."""

import bisect
from collections.abc import Sequence
from dataclasses import replace

from workbench.data.dataset import make_unique_names
from workbench.data.row_fingerprints import NOT_FOUND, find_cases
from workbench.data.steps.cell_edit import CellEditStep, EditCell
from workbench.data.steps.codebook import Define
from workbench.data.steps.columns import DropColumns
from workbench.data.steps.join import Join
from workbench.data.steps.rows import Distinct, Exclude, Filter
from workbench.data.steps.step import Step
from workbench.errors import UserError, quote_text
from workbench.project.entry.anchoring import reanchor_rows
from workbench.project.entry.placement import find_placement, is_typed_column
from workbench.project.entry.typed_source import (
    get_cell_texts,
    rename_option_column,
    with_cell_texts,
)
from workbench.project.pipeline import PipelineResult
from workbench.project.project import Project
from workbench.project.table_edit_step import EditTable, is_reshape


def _splice_steps(project: Project, start: int, stop: int, *steps: Step) -> Project:
    return replace(project, steps=(*project.steps[:start], *steps, *project.steps[stop:]))


def _extend_table(
    project: Project, index: int, row_count: int = 0, names: Sequence[str] = ()
) -> Project:
    """Add rows and columns to the edit step at `index`, or to a new step there."""
    old_step = project.steps[index] if index < len(project.steps) else None
    step = old_step if isinstance(old_step, EditTable) else EditTable()
    if isinstance(old_step, EditCell):
        row = old_step.row_number, ((old_step.variable, old_step.value),)
        step = EditTable((row,), row_fingerprints=old_step.row_fingerprints)
    step = replace(
        step,
        added_rows=step.added_rows + ((),) * row_count,
        added_columns=(*step.added_columns, *names),
    )
    return _splice_steps(project, index, index + isinstance(old_step, CellEditStep), step)


def _find_row_insertion_index(project: Project) -> int:
    """Return the first step index after which no step drops a blank row or adds rows."""
    indices = [0]
    for index, step in enumerate(project.steps):
        is_inner_join = isinstance(step, Join) and step.is_inner_join
        if is_reshape(step) or is_inner_join or isinstance(step, Filter | Distinct):
            indices.append(index + 1)
        elif step.can_renumber_rows:
            indices.append(index)
    return indices[-1]


def has_typed_rows(project: Project) -> bool:
    """Whether each row of the final data is a row of a typed source."""
    return bool(project.source.typed_cells) and not any(
        step.can_renumber_rows for step in project.steps
    )


def can_insert_rows(project: Project) -> bool:
    """Whether a row can be added at any position, and not only at the end."""
    return has_typed_rows(project) and not _find_row_insertion_index(project)


def with_inserted_rows(project: Project, row_number: int, count: int) -> Project:
    """Insert `count` blank rows in the typed source, the first of them as `row_number`."""
    cell_texts = {
        name: (*texts[: row_number - 1], *[""] * count, *texts[row_number - 1 :])
        for name, texts in get_cell_texts(project.source).items()
    }
    return with_cell_texts(project, cell_texts, lambda old: old + count * (old >= row_number))


def with_added_rows(project: Project, result: PipelineResult, count: int) -> Project:
    """Append `count` blank rows, before the steps that compute variables where possible."""
    if can_insert_rows(project):
        return with_inserted_rows(project, len(project.source.data) + 1, count)
    index = _find_row_insertion_index(project)
    extended = _extend_table(project, index, count)
    extended = reanchor_rows(extended, index, result.intermediate_datasets[index])
    # A model that cannot find an excluded case must go on reporting that.
    models = tuple(
        old
        if NOT_FOUND in find_cases(result.data, old.excluded_rows, old.row_fingerprints)
        else new
        for old, new in zip(project.models, extended.models, strict=True)
    )
    return replace(extended, models=models)


def without_rows(project: Project, result: PipelineResult, row_numbers: Sequence[int]) -> Project:
    """Delete typed rows, or exclude other rows. `row_numbers` are ascending."""
    if has_typed_rows(project):
        removed_numbers = set(row_numbers)
        cell_texts = {
            name: [text for number, text in enumerate(texts, 1) if number not in removed_numbers]
            or [""]
            for name, texts in get_cell_texts(project.source).items()
        }
        return with_cell_texts(
            project,
            cell_texts,
            lambda old: None if old in removed_numbers else old - bisect.bisect(row_numbers, old),
        )
    index = _find_mergeable_step(project, Exclude)
    for step in project.steps[index : index + 1]:
        assert isinstance(step, Exclude), f"expected Exclude, got {type(step).__name__}"
        row_numbers = sorted({*row_numbers, *step.row_numbers})
    exclusion = Exclude(tuple(row_numbers)).with_row_fingerprints(
        result.intermediate_datasets[index]
    )
    exclusion.apply_to_dataset(result.data.select_columns(()))  # raises if no row would remain
    return _splice_steps(project, index, index + 1, exclusion)


def _find_mergeable_step(project: Project, step_type: type[Step]) -> int:
    """Return the index of a `step_type` that only other removals follow, else the step count."""
    for index, step in reversed(list(enumerate(project.steps))):
        if isinstance(step, step_type):
            return index
        if not isinstance(step, Exclude | DropColumns):
            break
    return len(project.steps)


def _list_used_names(result: PipelineResult) -> set[str]:
    return {name for data in result.intermediate_datasets for name in data.names}


def suggest_column_names(result: PipelineResult, count: int) -> list[str]:
    """Return `count` unused names for further columns: V3, V4, … after two columns."""
    numbers = range(len(result.data.columns) + 1, len(result.data.columns) + count + 1)
    return make_unique_names((f"V{number}" for number in numbers), _list_used_names(result))


def _check_new_name(result: PipelineResult, name: str) -> None:
    if name in result.data:
        raise UserError(f"A variable named {quote_text(name)} already exists.")


def with_added_columns(project: Project, result: PipelineResult, names: Sequence[str]) -> Project:
    """Append blank columns, to the typed source or the last edit step if they stay last."""
    for name in names:
        _check_new_name(result, name)
    datasets, is_unused = result.intermediate_datasets, _list_used_names(result).isdisjoint(names)
    for index in reversed(range(len(datasets))):
        if index and isinstance(step := project.steps[index - 1], CellEditStep):
            return _extend_table(project, index - 1, names=names)
        if not index and project.source.typed_cells:
            blank_columns = dict.fromkeys(names, ("",) * len(project.source.data))
            return with_cell_texts(project, get_cell_texts(project.source) | blank_columns)
        if not index or not is_unused or is_reshape(step):
            break
        adds_columns = set(datasets[index].names).difference(datasets[index - 1].names)
        if adds_columns and not isinstance(step, Define):
            break
    return _extend_table(project, len(project.steps), names=names)


def _find_typed_origin(result: PipelineResult, name: str) -> int | None:
    """Return the first dataset's index that has the column `name`, if it was typed as `name`."""
    placement = find_placement(result, name, 1)
    is_typed = is_typed_column(result, placement) and set(placement.names.values()) == {name}
    return placement.first_index if is_typed else None


def with_renamed_column(project: Project, result: PipelineResult, old: str, new: str) -> Project:
    _check_new_name(result, new)
    origin = None if new in _list_used_names(result) else _find_typed_origin(result, old)
    if origin is None:
        return project.with_step(Define(old, new, result.data[old].label))
    # A temporary Define step makes `with_step` rename the variable in later steps and in models.
    index = max(origin - 1, 0)
    renamed = _splice_steps(project, index, index, Define(old, old))
    renamed = _splice_steps(renamed.with_step(Define(old, new), index), index, index + 1)
    if origin:
        return renamed
    cell_texts = {
        new if name == old else name: texts
        for name, texts in get_cell_texts(project.source).items()
    }
    options = rename_option_column(project.source.options, old, new)
    return with_cell_texts(renamed, cell_texts, options=options)


def without_column(project: Project, result: PipelineResult, name: str) -> Project:
    """Delete a typed column that no step reads, or else drop the column by a step."""
    DropColumns((name,)).apply_to_dataset(result.data)  # raises if no column would remain
    origin = _find_typed_origin(result, name)
    is_read = any(name in step.get_input_columns() for step in project.steps)
    if origin and not is_read:
        step = project.steps[origin - 1]
        names = {*step.get_input_columns(), *step.get_output_names()} - {name}
        is_needed = names or step.can_renumber_rows
        return _splice_steps(
            project, origin - 1, origin, *([step.select_outputs(names)] if is_needed else [])
        )
    if origin == 0 and not is_read and len(project.source.typed_cells) > 1:
        cell_texts = get_cell_texts(project.source)
        del cell_texts[name]
        options = rename_option_column(project.source.options, name, "")
        return with_cell_texts(project, cell_texts, options=options)
    index = _find_mergeable_step(project, DropColumns)
    earlier_names = [
        dropped_name
        for step in project.steps[index : index + 1]
        if isinstance(step, DropColumns)
        for dropped_name in step.columns
    ]
    return _splice_steps(project, index, index + 1, DropColumns((*earlier_names, name)))
