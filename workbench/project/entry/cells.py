"""Applies typed or pasted texts to cells, with as few steps as their placements allow."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from workbench.data.dataset import Dataset
from workbench.data.steps.cell_edit import CellEditStep, EditCell
from workbench.data.steps.step import Step
from workbench.errors import UserError
from workbench.project.entry.cell_texts import normalize_texts
from workbench.project.entry.placement import Placement, find_placement, is_typed_column
from workbench.project.entry.typed_source import get_cell_texts, with_cell_texts
from workbench.project.pipeline import PipelineResult
from workbench.project.project import Project
from workbench.project.step_insertion import set_explicit_references
from workbench.project.table_edit_step import EditTable, get_last_row_number

type CellTexts = Mapping[tuple[str, int], str]  # keyed by (variable, row number)
# (index of an intermediate dataset, whether a new step follows it). Without a new step, the edit
# joins the step that gives that dataset or, at index 0, the typed source.
type _Target = tuple[int, bool]

_FORMAT_OPTIONS = ("decimal", "date_order")


def _group_by_placement(
    result: PipelineResult, texts: CellTexts
) -> list[tuple[Placement, dict[int, str]]]:
    """Group the cells by variable and by the step that added their rows, in pipeline order."""
    last_numbers = sorted(set(map(get_last_row_number, result.intermediate_datasets)))
    single_rows = {step.row_number for step in result.steps if isinstance(step, EditCell)}
    groups: dict[tuple[str, int, int], dict[int, str]] = defaultdict(dict)
    for (name, number), text in texts.items():
        row_group = int(np.searchsorted(last_numbers, number))
        groups[name, row_group, number if number in single_rows else 0][number] = text
    placed_groups = [
        (find_placement(result, name, next(iter(cells))), cells)
        for (name, *_), cells in groups.items()
    ]
    return sorted(placed_groups, key=lambda group: group[0].last_index)


def _select_target(
    result: PipelineResult, placement: Placement, used_targets: Mapping[_Target, object]
) -> _Target:
    if is_typed_column(result, placement):
        return placement.first_index, False
    for index in reversed(range(placement.first_index, placement.last_index + 1)):
        if (index, True) in used_targets:
            return index, True
        if index and isinstance(result.steps[index - 1], CellEditStep):
            return index, False
    return placement.last_index, True


def _merge_edits(step: Step | None, data: Dataset, texts: CellTexts) -> Step:
    """Return `step` with `texts` added. `data` is its input."""
    if isinstance(step, EditCell):
        texts = {(step.variable, step.list_row_numbers(data)[0]): step.value, **texts}
    if not isinstance(step, EditTable) and len(texts) == 1:
        [((name, row_number), text)] = texts.items()
        return EditCell(name, row_number, text).with_row_fingerprints(data)
    table_step = (step if isinstance(step, EditTable) else EditTable()).with_cells(data, texts)
    for name in {name for name, _ in texts}.intersection(table_step.added_columns):
        for issue in table_step.infer_added_column(name).issues:
            options = {resolution.option for resolution in issue.resolutions}
            if issue.is_ambiguous and not options.isdisjoint(_FORMAT_OPTIONS):
                raise UserError(
                    f"{issue.message} Type a number as 1234.5, and a date as 2024-12-31."
                )
    return table_step


def with_cells(project: Project, result: PipelineResult, texts: CellTexts) -> Project:
    """Apply `texts` to cells of `result.data`. Raise UserError if one is invalid for its column."""
    edits: dict[_Target, dict[tuple[str, int], str]] = defaultdict(dict)
    for placement, typed_texts in _group_by_placement(result, texts):
        target, cells = _select_target(result, placement, edits), typed_texts
        if not is_typed_column(result, placement):
            final_name = placement.names[max(placement.names)]
            cells = normalize_texts(result.source, result.data, final_name, cells)
            project = set_explicit_references(project, result.data, final_name, cells.values())
        name = placement.names[target[0]]
        edits[target] |= {(name, number): text for number, text in cells.items()}
    steps, datasets = list(project.steps), result.intermediate_datasets
    for (index, is_new), cell_texts in sorted(edits.items(), reverse=True):
        if is_new and cell_texts:
            steps.insert(index, _merge_edits(None, datasets[index], cell_texts))
        elif index and cell_texts:
            steps[index - 1] = _merge_edits(steps[index - 1], datasets[index - 1], cell_texts)
    project = replace(project, steps=tuple(steps))
    if (0, False) not in edits:
        return project
    columns = {name: list(cells) for name, cells in get_cell_texts(project.source).items()}
    for (name, row_number), text in edits[0, False].items():
        columns[name][row_number - 1] = text.strip()
    is_changed = tuple(map(tuple, columns.values())) != project.source.typed_cells
    return with_cell_texts(project, columns) if is_changed else project
