"""The step that edits one cell."""

from abc import abstractmethod
from dataclasses import dataclass, replace
from typing import Self, override

import numpy as np

from workbench.data.column import Kind
from workbench.data.dataset import Dataset
from workbench.data.level_scores import normalize_level
from workbench.data.row_fingerprints import (
    RowFingerprints,
    compute_row_fingerprints,
    follow_cases,
    locate_rows,
)
from workbench.data.steps.cell_values import MISSING_TEXTS, generate_r_assignment, replace_cells
from workbench.data.steps.corrections import with_corrected_column
from workbench.data.steps.step import LevelRenames, Step
from workbench.errors import UserError, format_list, quote_text
from workbench.language.tree import format_number

MAX_CHECKED_LEVELS = 500  # a column with more levels holds free text or IDs
_IDENTIFYING_CELL_COUNT = 3


class CellEditStep(Step):
    """A step that holds typed cell values."""

    @abstractmethod
    def list_row_numbers(self, data: Dataset) -> list[int]:
        """Return the current number of each row that has a typed value. `data` is the input."""


@dataclass(frozen=True)
class EditCell(CellEditStep):
    INPUT_COLUMN_FIELDS = ("variable",)
    variable: str = ""
    row_number: int = 1  # row number in the source file
    value: str = ""  # empty is missing
    row_fingerprints: RowFingerprints | None = None

    @override
    def with_row_fingerprints(self, data: Dataset) -> Self:
        return replace(self, row_fingerprints=compute_row_fingerprints(data, (self.row_number,)))

    @override
    def follow_cases(self, data: Dataset) -> Self:
        (row_number,), fingerprints = follow_cases(data, (self.row_number,), self.row_fingerprints)
        return replace(self, row_number=row_number, row_fingerprints=fingerprints)

    @override
    def rename_levels(self, variable: str, renames: LevelRenames) -> Self:
        if variable != self.variable:
            return self
        return replace(self, value=renames.get(self.value, self.value))

    def find_row_index(self, data: Dataset) -> int:
        """Return the index in `data` of the edited case."""
        try:
            (row_number,) = locate_rows(data, (self.row_number,), self.row_fingerprints)
        except UserError as error:
            raise UserError(
                f"{error} Edit the step to give its row number, or remove it."
            ) from None
        if not len(row_indices := data.get_row_indices([row_number])):
            raise UserError(f"Row {row_number:,} is not in the data at this step.")
        return int(row_indices[0])

    def with_matching_level(self, data: Dataset) -> Self:
        """Replace `value` by the only level that differs in case or spaces, or has that code."""
        column, text = data[self.variable], self.value.strip()
        if len(column.levels) > MAX_CHECKED_LEVELS or text in (*MISSING_TEXTS, *column.levels):
            return self
        if column.kind == Kind.TEXT and text.casefold() in map(str.casefold, column.levels):
            # In a column of names, a change of case to the only such cell is the correction itself.
            code = column.values[self.find_row_index(data)]
            is_own_level = code >= 0 and column.levels[code].casefold() == text.casefold()
            if is_own_level and np.count_nonzero(column.values == code) == 1:
                others = (level for level in column.levels if level != column.levels[code])
                column = column.reorder_levels(list(others))
        matches = [
            level for level in column.levels if normalize_level(level) == normalize_level(text)
        ] or [
            level
            for level, code in zip(column.levels, column.level_codes, strict=False)
            if format_number(code) == text
        ]
        return replace(self, value=matches[0]) if len(matches) == 1 else self

    def is_new_level(self, data: Dataset) -> bool:
        """Whether the edit adds a level to a column of categories, as opposed to free text."""
        column, text = data[self.variable], self.value.strip()
        if not 0 < len(column.levels) <= MAX_CHECKED_LEVELS or text in (
            *MISSING_TEXTS,
            *column.levels,
        ):
            return False
        has_repeated_level = column.count_by_level().max() > 1
        is_categorical = column.kind == Kind.CATEGORY or has_repeated_level
        return bool(is_categorical) and self.apply_to_dataset(data)[self.variable].is_coded

    @override
    def list_row_numbers(self, data: Dataset) -> list[int]:
        return [int(data.row_numbers[self.find_row_index(data)])]

    @override
    def apply_to_dataset(self, data: Dataset) -> Dataset:
        column, row_indices = data[self.variable], np.array([self.find_row_index(data)])
        edited = replace_cells(column, self.variable, row_indices, [self.value])
        return with_corrected_column(data, self.variable, edited)

    @override
    def describe(self) -> str:
        action = "Clear" if self.value.strip() in MISSING_TEXTS else "Edit"
        return f"{action} {self.variable} in row {self.row_number:,}"

    @override
    def describe_with_cells(self) -> str:
        is_cleared = self.value.strip() in MISSING_TEXTS
        return self.describe() if is_cleared else f"{self.describe()}: {self.value}"

    @override
    def get_messages(self, before: Dataset, after: Dataset) -> list[str]:
        row_index = self.find_row_index(before)
        names = dict.fromkeys([*before.names[:_IDENTIFYING_CELL_COUNT], self.variable])
        cells = (f"{name} = {before[name].format_cell(row_index) or 'missing'}" for name in names)
        return [f"Row {before.row_numbers[row_index]:,} has {format_list(cells)}."]

    @override
    def get_warnings(self, before: Dataset) -> list[str]:
        message = f"{quote_text(self.value)} is a new level of {quote_text(self.variable)}."
        return [message] if self.is_new_level(before) else []

    @override
    def generate_r_code(self, data: Dataset) -> list[str]:
        [row_number] = self.list_row_numbers(data)
        return generate_r_assignment(
            data[self.variable],
            self.variable,
            f'rownames(d) == "{row_number}"',
            [self.value],
            self.apply_to_dataset(data)[self.variable].is_coded,
        )
