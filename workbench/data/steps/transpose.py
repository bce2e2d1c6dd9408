"""The step that turns rows into variables and variables into rows."""

from collections import Counter
from dataclasses import dataclass
from typing import override

import numpy as np

from workbench.data.column import Column, Kind, concatenate_columns, create_text_column_from_codes
from workbench.data.dataset import Dataset, create_dataset
from workbench.data.r_syntax import format_r_column, format_r_value, format_r_vector
from workbench.data.steps.step import Step
from workbench.errors import UserError, format_list, format_row_numbers, quote_text
from workbench.language.formula import MAX_COLUMNS

_DEFAULT_NAME_PREFIX = "row_"


@dataclass(frozen=True)
class Transpose(Step):
    INPUT_COLUMN_FIELDS = ("columns", "names_from")
    columns: tuple[str, ...] = ()  # each becomes a row
    names_from: str = ""  # its cells name the new variables; empty gives row_1, row_2, …
    names_to: str = "variable"

    @property
    @override
    def can_renumber_rows(self) -> bool:
        return True

    @override
    def get_input_columns(self) -> tuple[str, ...]:
        return tuple(filter(None, super().get_input_columns()))

    def _list_row_variables(self) -> list[str]:
        return [name for name in self.columns if name != self.names_from]

    def _list_new_names(self, data: Dataset) -> list[str]:
        if len(data) > MAX_COLUMNS:
            raise UserError(
                f"Transposing {len(data):,} rows would create more than {MAX_COLUMNS:,} variables. "
                "Filter the rows first."
            )
        if self.names_from:
            names = [data[self.names_from].format_cell(index) or "" for index in range(len(data))]
        else:
            names = [f"{_DEFAULT_NAME_PREFIX}{number}" for number in data.row_numbers.tolist()]
        if blank_indices := [index for index, name in enumerate(names) if not name.strip()]:
            row_list = format_row_numbers(data.row_numbers[blank_indices].tolist())
            raise UserError(
                f"{quote_text(self.names_from)} is missing in {row_list}, so it cannot name the "
                "new variables."
            )
        name_counts = Counter([self.names_to, *names])
        if repeated_names := [name for name, count in name_counts.items() if count > 1]:
            raise UserError(
                f"More than one new variable would be named "
                f"{format_list(map(quote_text, repeated_names))}. Take the names from a variable "
                "whose values are unique."
            )
        return names

    @override
    def apply_to_dataset(self, data: Dataset) -> Dataset:
        if not (variables := self._list_row_variables()):
            raise UserError("No variable is selected. Select the variables that become rows.")
        if not self.names_to.strip():
            raise UserError("The name of the new variable is empty. Enter a name.")
        is_coded = data[variables[0]].is_coded
        if other_names := [name for name in variables if data[name].is_coded != is_coded]:
            raise UserError(
                "The variables that become rows must be all numeric or all categorical, but "
                f"{quote_text(variables[0])} differs from {format_list(other_names)}."
            )
        if date_names := [name for name in variables if data[name].kind in (Kind.DATE, Kind.TIME)]:
            raise UserError(f"Dates cannot be transposed. Deselect {format_list(date_names)}.")
        names = self._list_new_names(data)
        cells = concatenate_columns([data[name] for name in variables])
        rows = np.ascontiguousarray(cells.values.reshape(len(variables), len(data)).T)
        columns = {
            name: create_text_column_from_codes(values, cells.levels).without_unused_labels()
            if cells.is_coded
            else Column(Kind.NUMBER, values)
            for name, values in zip(names, rows, strict=True)
        }
        codes = np.arange(len(variables), dtype=np.int32)
        return create_dataset(
            {self.names_to: Column(Kind.CATEGORY, codes, tuple(variables)), **columns}
        )

    @override
    def describe(self) -> str:
        return "Transpose" + (self.names_from and f", with the names in {self.names_from}")

    @override
    def generate_r_code(self, data: Dataset) -> list[str]:
        variables = self._list_row_variables()
        converter = "as.character" if data[variables[0]].is_coded else "as.numeric"
        names_code = (
            f"as.character({format_r_column(self.names_from)})"
            if self.names_from
            else f'paste0("{_DEFAULT_NAME_PREFIX}", rownames(d))'
        )
        return [
            f"items <- {format_r_vector(variables)}",
            f"cells <- do.call(rbind, unname(lapply(d[items], {converter})))",
            "d <- setNames(data.frame(factor(items, levels = items), cells), "
            f"c({format_r_value(self.names_to)}, {names_code}))",
        ]

    @override
    def get_messages(self, before: Dataset, after: Dataset) -> list[str]:
        dropped_names = [name for name in before.names if name not in self.get_input_columns()]
        return [
            f"The result has {after.size_text}.",
            *([f"Left out: {format_list(dropped_names)}."] if dropped_names else []),
        ]
