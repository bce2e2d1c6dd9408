"""Steps that edit a variable's metadata or one of its cells."""

from dataclasses import dataclass, replace
from typing import Self, override

import numpy as np

from workbench.data.coercion import parse_number
from workbench.data.column import (
    Column,
    Kind,
)
from workbench.data.dataset import Dataset
from workbench.data.level_scores import CHOSEN_ORDER
from workbench.data.r_syntax import format_r_column, format_r_value, format_r_vector
from workbench.data.steps.corrections import with_corrected_column
from workbench.data.steps.step import LevelRenames, Step
from workbench.errors import UserError, format_count, format_list, quote_text

_MAX_LISTED_LEVELS = 4


@dataclass(frozen=True)
class Define(Step):
    """Sets a variable's name, label, level order and missing-value codes."""

    INPUT_COLUMN_FIELDS = ("variable",)
    variable: str = ""
    name: str = ""
    label: str = ""
    level_order: tuple[str, ...] = ()
    missing_codes: tuple[str, ...] = ()

    def _build_column(self, data: Dataset) -> Column:
        column = replace(data[self.variable], label=self.label)
        if not column.is_coded:
            codes = [parse_number(code, self.variable) for code in self.missing_codes]
            return column.with_missing_values(np.isin(column.values, codes)) if codes else column
        levels_by_code = dict(
            zip(
                (f"{level_code:g}" for level_code in column.level_codes),
                column.levels,
                strict=False,
            )
        )
        missing_levels = {
            code if code in column.levels else levels_by_code.get(code)
            for code in self.missing_codes
        }
        if not (self.level_order or missing_levels):
            return column
        retained_levels = set(column.levels) - missing_levels
        levels = [
            level
            for level in dict.fromkeys((*self.level_order, *column.levels))
            if level in retained_levels
        ]
        column = column.reorder_levels(levels)
        if not self.level_order:
            return column
        origin = "ordered" if column.origin == "ordered" else CHOSEN_ORDER
        return replace(column, kind=Kind.CATEGORY, origin=origin)

    @override
    def rename_levels(self, variable: str, renames: LevelRenames) -> Self:
        if variable != self.variable:
            return self
        return replace(
            self,
            level_order=tuple(renames.get(level, level) for level in self.level_order),
            missing_codes=tuple(renames.get(code, code) for code in self.missing_codes),
        )

    @override
    def apply_to_dataset(self, data: Dataset) -> Dataset:
        if self.name != self.variable and self.name in data:
            raise UserError(f"A variable named {quote_text(self.name)} already exists.")
        if not self.name.strip():
            raise UserError(f"The new name of {quote_text(self.variable)} is empty. Enter a name.")
        corrected_data = with_corrected_column(data, self.variable, self._build_column(data))
        return corrected_data.rename_column(self.variable, self.name)

    @override
    def describe(self) -> str:
        clauses = [
            f"rename to {self.name}" if self.name != self.variable else "",
            f"label {quote_text(self.label)}" if self.label else "",
            f"order {format_list(self.level_order, _MAX_LISTED_LEVELS)}"
            if self.level_order
            else "",
            f"missing: {format_list(self.missing_codes)}" if self.missing_codes else "",
        ]
        return f"{self.variable}: {'; '.join(filter(None, clauses)) or 'no label'}"

    @override
    def generate_r_code(self, data: Dataset) -> list[str]:
        target, column, lines = format_r_column(self.variable), self._build_column(data), []
        if column.kind == Kind.CATEGORY and (self.level_order or self.missing_codes):
            lines.append(f"{target} <- factor({target}, levels = {format_r_vector(column.levels)})")
        elif self.missing_codes:
            codes = [
                code if column.is_coded else parse_number(code, self.variable)
                for code in self.missing_codes
            ]
            lines.append(f"{target}[{target} %in% {format_r_vector(codes)}] <- NA")
        if self.name != self.variable:
            lines.append(
                f"names(d)[names(d) == {format_r_value(self.variable)}] <- "
                f"{format_r_value(self.name)}"
            )
        return lines

    @override
    def get_messages(self, before: Dataset, after: Dataset) -> list[str]:
        newly_missing_count = int(
            after[self.name].missing_mask.sum() - before[self.variable].missing_mask.sum()
        )
        return (
            [f"Newly missing: {format_count(newly_missing_count, 'cell')}."]
            if self.missing_codes
            else []
        )
