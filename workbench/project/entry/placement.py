"""Finds where in the pipeline a typed cell belongs: before the steps that read its variable."""

from dataclasses import dataclass

from workbench.data.steps.cell_edit import CellEditStep, EditCell
from workbench.data.steps.codebook import Define
from workbench.data.steps.step import Step
from workbench.project.pipeline import PipelineResult
from workbench.project.table_edit_step import EditTable, get_last_row_number, is_reshape


@dataclass(frozen=True)
class Placement:
    names: dict[int, str]  # the variable's name in each intermediate dataset that has the cell
    last_index: int  # of the last such dataset that precedes every step that reads the variable

    @property
    def first_index(self) -> int:
        return min(self.names)


def get_applied_steps(result: PipelineResult) -> tuple[Step, ...]:
    """Return the steps before the first one that fails."""
    return result.steps[: len(result.intermediate_datasets) - 1]


def _determines_cell(result: PipelineResult, index: int, name: str, row_number: int) -> bool:
    """Whether the step at `index` creates or overwrites the cell."""
    step, data = result.steps[index], result.intermediate_datasets[index]
    if isinstance(step, Define):
        return False
    if is_reshape(step) or name not in data or row_number > get_last_row_number(data):
        return True
    if isinstance(step, EditCell):
        return step.variable == name and step.list_row_numbers(data) == [row_number]
    if isinstance(step, EditTable):
        return name in step.get_input_columns()
    return name in step.get_output_names()


def find_placement(result: PipelineResult, name: str, row_number: int) -> Placement:
    steps = get_applied_steps(result)
    names, last_index = {len(steps): name}, len(steps)
    for index, step in reversed(list(enumerate(steps))):
        if _determines_cell(result, index, name, row_number):
            break
        if isinstance(step, Define) and step.name == name:
            name = step.variable
        names[index] = name
        if name in step.get_input_columns() and not isinstance(step, Define | CellEditStep):
            last_index = index
    return Placement(names, last_index)


def is_typed_column(result: PipelineResult, placement: Placement) -> bool:
    """Whether the cell is in a typed table or in an added column, whose kind is inferred."""
    if not (index := placement.first_index):
        return bool(result.source.typed_cells)
    step = result.steps[index - 1]
    return isinstance(step, EditTable) and placement.names[index] in step.added_columns
