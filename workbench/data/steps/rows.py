"""Steps that select a subset of the rows."""

from dataclasses import dataclass, replace
from typing import Self, override

import numpy as np

from workbench.data.arrays import Ints
from workbench.data.column import Kind
from workbench.data.dataset import Dataset, group_rows
from workbench.data.evaluate import evaluate_expression
from workbench.data.r_syntax import format_r_expression, format_r_vector
from workbench.data.row_fingerprints import (
    RowFingerprints,
    compute_row_fingerprints,
    follow_cases,
    locate_rows,
)
from workbench.data.steps.step import Step
from workbench.errors import UserError, format_count, format_list, format_row_numbers, quote_text
from workbench.language.parser import parse_expression
from workbench.progress import report_progress


def find_varying_columns(data: Dataset, group_indices: Ints, first_rows: Ints) -> list[str]:
    """Return the names of columns in which a row differs from the first row of its group."""
    reference_rows, varying_names = first_rows[group_indices], []
    for name, column in data.columns.items():
        report_progress()
        if not np.array_equal(column.values, column.values[reference_rows], equal_nan=True):
            varying_names.append(name)
    return varying_names


def format_r_row_exclusion(row_numbers: tuple[int, ...], frame: str = "d") -> str:
    return (
        f"{frame}[!as.numeric(rownames({frame})) %in% {format_r_vector(row_numbers)}, , drop = "
        "FALSE]"
    )


def _describe_remaining_rows(before: Dataset, after: Dataset) -> str:
    return f"{len(after):,} of {format_count(len(before), 'row')} remain."


@dataclass(frozen=True)
class Filter(Step):
    expression: str = ""

    @override
    def apply_to_dataset(self, data: Dataset) -> Dataset:
        condition = evaluate_expression(parse_expression(self.expression), data)
        if condition.kind != Kind.LOGICAL:
            raise UserError(
                f"{quote_text(self.expression)} is not a logical condition such as age >= 18."
            )
        row_indices = np.flatnonzero(condition.values == 1)
        if not len(row_indices):
            message = f"No rows satisfy the filter {quote_text(self.expression)}."
            raise UserError(" ".join([message, *self.get_warnings(data)]))
        return data.take(row_indices)

    @override
    def describe(self) -> str:
        return f"Keep rows where {self.expression}"

    @override
    def generate_r_code(self, data: Dataset) -> list[str]:
        return [f"d <- subset(d, {format_r_expression(parse_expression(self.expression), data)})"]

    @override
    def get_messages(self, before: Dataset, after: Dataset) -> list[str]:
        missing_count = int(
            evaluate_expression(parse_expression(self.expression), before).missing_mask.sum()
        )
        message = (
            f"The condition is missing in {format_count(missing_count, 'row')}, which are dropped."
        )
        return [_describe_remaining_rows(before, after), *([message] if missing_count else [])]


@dataclass(frozen=True)
class Distinct(Step):
    """Keeps the first row of each key, and every row whose key variables are all missing."""

    INPUT_COLUMN_FIELDS = ("keys",)
    keys: tuple[str, ...] = ()

    def _group_by_keys(self, data: Dataset) -> tuple[Ints, Ints]:
        if not self.keys:
            raise UserError("No key is selected. Select the variables that identify a case.")
        return group_rows([data[key] for key in self.keys])

    @override
    def apply_to_dataset(self, data: Dataset) -> Dataset:
        first_rows = self._group_by_keys(data)[1]
        retained_mask = np.all([data[key].missing_mask for key in self.keys], axis=0)
        retained_mask[first_rows] = True
        return data.take(np.flatnonzero(retained_mask))

    @override
    def describe(self) -> str:
        return f"Keep the first row for each {format_list(self.keys)}"

    @override
    def generate_r_code(self, data: Dataset) -> list[str]:
        return [
            f"key <- d[{format_r_vector(self.keys)}]",
            "d <- d[!duplicated(key) | rowSums(!is.na(key)) == 0, , drop = FALSE]",
        ]

    @override
    def get_messages(self, before: Dataset, after: Dataset) -> list[str]:
        varying_names = find_varying_columns(before, *self._group_by_keys(before))
        message = (
            "These vary within a key and keep only their first value: "
            f"{format_list(varying_names)}."
        )
        return [_describe_remaining_rows(before, after), *([message] if varying_names else [])]


@dataclass(frozen=True)
class Exclude(Step):
    row_numbers: tuple[int, ...] = ()  # row numbers in the source file
    row_fingerprints: RowFingerprints | None = None

    @override
    def with_row_fingerprints(self, data: Dataset) -> Self:
        return replace(self, row_fingerprints=compute_row_fingerprints(data, self.row_numbers))

    @override
    def follow_cases(self, data: Dataset) -> Exclude:
        return Exclude(*follow_cases(data, self.row_numbers, self.row_fingerprints))

    def _locate_rows(self, data: Dataset) -> tuple[int, ...]:
        try:
            return locate_rows(data, self.row_numbers, self.row_fingerprints)
        except UserError as error:
            raise UserError(
                f"{error} Edit the step to correct its row numbers, or remove it."
            ) from None

    @override
    def apply_to_dataset(self, data: Dataset) -> Dataset:
        retained_indices = np.flatnonzero(~np.isin(data.row_numbers, self._locate_rows(data)))
        if not len(retained_indices):
            raise UserError(
                f"Excluding {format_row_numbers(self.row_numbers)} would remove all the rows. "
                "Exclude fewer rows."
            )
        return data.take(retained_indices)

    @override
    def describe(self) -> str:
        return f"Exclude {format_row_numbers(self.row_numbers)}"

    @override
    def generate_r_code(self, data: Dataset) -> list[str]:
        return [f"d <- {format_r_row_exclusion(self._locate_rows(data))}"]

    @override
    def get_messages(self, before: Dataset, after: Dataset) -> list[str]:
        return [_describe_remaining_rows(before, after)]
