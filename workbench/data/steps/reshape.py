"""Long-to-wide and wide-to-long reshaping. The rows of the result are renumbered from 1."""

from dataclasses import dataclass, replace
from typing import override

import numpy as np

from workbench.data.arrays import Ints
from workbench.data.column import Column, Kind, concatenate_columns
from workbench.data.dataset import Dataset, group_rows, make_unique_names
from workbench.data.memory import require_memory
from workbench.data.r_syntax import format_r_column, format_r_value, format_r_vector
from workbench.data.steps.rows import find_varying_columns
from workbench.data.steps.step import NamePrefixes, Step
from workbench.errors import UserError, format_list, format_row_numbers, quote_text
from workbench.language.formula import MAX_COLUMNS

_BYTES_PER_WIDE_CELL = 16  # the value and its source row index
_BYTES_PER_LONG_CELL = 8
_EXTRA_LONG_ARRAYS = 4  # the two new columns and two index arrays
_MAX_LISTED_COLUMNS = 5


@dataclass(frozen=True)
class Wider(Step):
    INPUT_COLUMN_FIELDS = ("keys", "names_from", "values")
    keys: tuple[str, ...] = ()
    names_from: str = ""
    values: tuple[str, ...] = ()
    name_prefixes: NamePrefixes = ()

    def _compute_layout(
        self, data: Dataset
    ) -> tuple[Ints, Ints, list[str], dict[str, tuple[str, str]]]:
        """Validate the fields against `data` and compute the layout of the result.

        Returns each row's group index, each group's first row, the retained column names, and a
        mapping from each new column name to its (variable, level).
        """
        if not (self.keys and self.names_from and self.values):
            raise UserError(
                "Select at least one variable for each of “Key of a case”, “Names from” and "
                "“Values to spread”."
            )
        if self.names_from in (*self.keys, *self.values) or set(self.keys) & set(self.values):
            raise UserError(
                f"The key ({format_list(self.keys)}), the names ({self.names_from}) and the values "
                f"({format_list(self.values)}) must be different variables."
            )
        for name in (*self.keys, self.names_from):
            if (missing_mask := data[name].missing_mask).any():
                row_list = format_row_numbers(data.row_numbers[missing_mask].tolist())
                raise UserError(
                    f"{quote_text(name)} is missing in {row_list}. Filter out those rows first."
                )
        levels = data[self.names_from].as_factor().get_observed_levels()
        if len(levels) * len(self.values) > MAX_COLUMNS:
            raise UserError(
                f"{quote_text(self.names_from)} has {len(levels):,} distinct values, which would "
                f"create more than {MAX_COLUMNS:,} columns."
            )
        group_indices, first_rows = group_rows([data[key] for key in self.keys])
        dropped_names = {
            self.names_from,
            *self.values,
            *find_varying_columns(data, group_indices, first_rows),
        }
        retained_names = [name for name in data.names if name not in dropped_names]
        pairs = [(value, level) for value in self.values for level in levels]
        name_prefixes = dict(self.name_prefixes)
        names = make_unique_names(
            [f"{name_prefixes.get(value, value)}_{level}" for value, level in pairs], retained_names
        )
        return group_indices, first_rows, retained_names, dict(zip(names, pairs, strict=True))

    @property
    @override
    def can_renumber_rows(self) -> bool:
        return True

    @override
    def apply_to_dataset(self, data: Dataset) -> Dataset:
        group_indices, first_rows, retained_names, column_sources = self._compute_layout(data)
        require_memory(
            _BYTES_PER_WIDE_CELL * len(first_rows) * len(column_sources), "The wide table"
        )
        factor = data[self.names_from].as_factor()
        levels = factor.get_observed_levels()
        level_indices, row_indices = factor.get_level_indices(levels), np.arange(len(data))
        source_rows = np.full((len(levels), len(first_rows)), -1)
        source_rows[level_indices, group_indices] = row_indices
        if len(
            overwritten_rows := np.flatnonzero(
                source_rows[level_indices, group_indices] != row_indices
            )
        ):
            duplicate_rows = data.row_numbers[
                [
                    overwritten_rows[0],
                    source_rows[
                        level_indices[overwritten_rows[0]], group_indices[overwritten_rows[0]]
                    ],
                ]
            ].tolist()
            raise UserError(
                f"The same {format_list([*self.keys, self.names_from])} occur in "
                f"{format_row_numbers(duplicate_rows)}. "
                "Add a variable to the key, or keep one row per key first."
            )
        rows_by_level = dict(zip(levels, source_rows, strict=True))
        new_columns = {
            name: data[value].take_with_missing(rows_by_level[level])
            for name, (value, level) in column_sources.items()
        }
        return (
            data.select_columns(retained_names)
            .take(first_rows)
            .with_columns(new_columns)
            .renumber_rows()
        )

    @override
    def describe(self) -> str:
        return (
            f"Long to wide: {format_list(self.values)} by {self.names_from}, per "
            f"{format_list(self.keys)}"
        )

    @override
    def generate_r_code(self, data: Dataset) -> list[str]:
        _, _, retained_names, column_sources = self._compute_layout(data)
        lines = [
            "long <- d",
            f'key <- do.call(paste, c(unname(long[{format_r_vector(self.keys)}]), sep = "\\r"))',
            f"d <- long[!duplicated(key), "
            f"intersect({format_r_vector(retained_names)}, names(long)), drop = FALSE]",
            "rownames(d) <- NULL",
            f"spread <- function(values, level) {{ at <- as.character("
            f"{format_r_column(self.names_from, 'long')}) == level; values[at][match(unique(key), "
            f"key[at])] }}",
        ]
        return lines + [
            f"{format_r_column(name)} <- spread({format_r_column(value, 'long')}, "
            f"{format_r_value(level)})"
            for name, (value, level) in column_sources.items()
        ]

    @override
    def get_messages(self, before: Dataset, after: Dataset) -> list[str]:
        pivoted_names = (self.names_from, *self.values)
        dropped_names = [
            name for name in before.names if name not in after and name not in pivoted_names
        ]
        message = (
            "These vary within a key and are left out unless you spread them: "
            f"{format_list(dropped_names)}."
        )
        return [f"The result has {after.size_text}.", *([message] if dropped_names else [])]


@dataclass(frozen=True)
class Longer(Step):
    INPUT_COLUMN_FIELDS = ("columns",)
    columns: tuple[str, ...] = ()
    names_to: str = "item"
    name: str = "value"

    @property
    @override
    def can_renumber_rows(self) -> bool:
        return True

    @override
    def apply_to_dataset(self, data: Dataset) -> Dataset:
        column_count = len(self.columns)
        if column_count < 2:
            raise UserError(f"Select at least two variables to stack ({column_count} selected).")
        if len({data[name].is_coded for name in self.columns}) > 1:
            raise UserError(
                f"The variables to stack ({format_list(self.columns)}) must be all numeric or all "
                "categorical."
            )
        retained_names = [name for name in data.names if name not in self.columns]
        if self.name == self.names_to or {self.name, self.names_to} & set(retained_names):
            raise UserError(
                f"The new variable names {quote_text(self.names_to)} and {quote_text(self.name)} "
                "must "
                "differ from each other and from the variables that are not stacked."
            )
        require_memory(
            _BYTES_PER_LONG_CELL
            * len(data)
            * column_count
            * (len(retained_names) + _EXTRA_LONG_ARRAYS),
            "The long table",
        )
        row_indices, column_indices = np.divmod(np.arange(len(data) * column_count), column_count)
        values = concatenate_columns([data[name] for name in self.columns]).take(
            column_indices * len(data) + row_indices
        )
        new_columns = {
            self.names_to: Column(Kind.CATEGORY, column_indices.astype(np.int32), self.columns),
            self.name: replace(values, label=""),
        }
        return (
            data.select_columns(retained_names)
            .take(row_indices)
            .with_columns(new_columns)
            .renumber_rows()
        )

    @override
    def describe(self) -> str:
        column_list = format_list(self.columns, _MAX_LISTED_COLUMNS)
        return f"Wide to long: {column_list} → {self.names_to}, {self.name}"

    @override
    def generate_r_code(self, data: Dataset) -> list[str]:
        values = self.apply_to_dataset(data)[self.name]
        values_code = "as.vector(t(wide[items]))"
        if values.is_coded:
            values_code = (
                f"factor({values_code}, levels = {format_r_vector(values.get_observed_levels())})"
            )
        return [
            "wide <- d",
            f"items <- {format_r_vector(self.columns)}",
            "d <- wide[rep(seq_len(nrow(wide)), each = length(items)), "
            "setdiff(names(wide), items), drop = FALSE]",
            f"{format_r_column(self.names_to)} <- factor(rep(items, nrow(wide)), levels = items)",
            f"{format_r_column(self.name)} <- {values_code}",
            "rownames(d) <- NULL",
        ]

    @override
    def get_messages(self, before: Dataset, after: Dataset) -> list[str]:
        return [f"The result has {after.size_text}."]
