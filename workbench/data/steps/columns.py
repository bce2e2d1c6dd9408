"""The step that drops columns."""

from dataclasses import dataclass
from typing import override

from workbench.data.dataset import Dataset
from workbench.data.r_syntax import format_r_vector
from workbench.data.steps.step import Step
from workbench.errors import UserError, format_count, format_list


@dataclass(frozen=True)
class DropColumns(Step):
    """A name in `columns` that is absent from the data is ignored, as after a reload without it."""

    columns: tuple[str, ...] = ()

    @override
    def apply_to_dataset(self, data: Dataset) -> Dataset:
        if not self.columns:
            raise UserError("No variable is selected. Select the variables to drop.")
        dropped_names = frozenset(self.columns)
        if not (retained_names := [name for name in data.names if name not in dropped_names]):
            raise UserError("All the variables are selected. Keep at least one.")
        return data.select_columns(retained_names)

    @override
    def describe(self) -> str:
        return f"Drop {format_list(self.columns)}"

    @override
    def generate_r_code(self, data: Dataset) -> list[str]:
        names = [name for name in self.columns if name in data]
        return [f"d <- d[setdiff(names(d), {format_r_vector(names)})]"] if names else []

    @override
    def get_messages(self, before: Dataset, after: Dataset) -> list[str]:
        return [f"{len(after.columns):,} of {format_count(len(before.columns), 'column')} remain."]

    @override
    def get_warnings(self, before: Dataset) -> list[str]:
        absent_names = [name for name in self.columns if name not in before]
        return [f"Not in the data: {format_list(absent_names)}."] if absent_names else []

    @override
    def rename_variable(self, old: str, new: str) -> DropColumns:
        return DropColumns(tuple(new if name == old else name for name in self.columns))
