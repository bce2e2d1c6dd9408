"""Parses typed cell texts for an existing column, and writes them to it in Python and in R."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from workbench.data.arrays import Ints
from workbench.data.coercion import (
    as_numbers,
    coerce_to_kind_of,
    has_only_numeric_levels,
    parse_number,
)
from workbench.data.column import (
    Column,
    Kind,
    concatenate_columns,
    create_numeric_column,
    create_text_column,
)
from workbench.data.r_syntax import build_r_time, format_r_column, format_r_value, format_r_vector
from workbench.errors import UserError, quote_text
from workbench.language.tree import deparse

MISSING_TEXTS = ("", "NA")
_LOGICAL_VALUES = frozendict({"TRUE": 1.0, "1": 1.0, "FALSE": 0.0, "0": 0.0})


def _parse_logical(text: str, variable: str) -> float:
    if text.upper() not in _LOGICAL_VALUES:
        raise UserError(f"{quote_text(variable)} must be TRUE or FALSE, not {quote_text(text)}.")
    return _LOGICAL_VALUES[text.upper()]


def parse_cells(column: Column, variable: str, texts: Sequence[str]) -> Column:
    """Parse `texts` as cells of `column`. Raise UserError if one is invalid for its kind."""
    if column.shapes is not None:
        raise UserError(f"{quote_text(variable)} contains map shapes, which cannot be edited.")
    cells = [None if text.strip() in MISSING_TEXTS else text.strip() for text in texts]
    if column.kind in (Kind.NUMBER, Kind.LOGICAL):
        parse = parse_number if column.kind == Kind.NUMBER else _parse_logical
        values = [np.nan if cell is None else parse(cell, variable) for cell in cells]
        return create_numeric_column(values, column.kind)
    parsed = create_text_column(cells)
    return (
        replace(parsed, kind=column.kind) if column.is_coded else coerce_to_kind_of(parsed, column)
    )


def replace_cells(column: Column, variable: str, row_indices: Ints, texts: Sequence[str]) -> Column:
    """Return `column` with `texts` at `row_indices`. Text that loses its last word is numeric."""
    cells = parse_cells(column, variable, texts)
    edited = column
    if column.is_coded and not set(cells.levels).issubset(column.levels):
        edited = concatenate_columns([column, cells])
        edited = replace(edited, values=edited.values[: len(column)], label=column.label)
    values = edited.values.copy()
    values[row_indices] = cells.get_level_indices(edited.levels) if cells.is_coded else cells.values
    edited = edited.with_values(values)
    if edited.kind == Kind.TEXT and _has_lost_all_words(edited, column.take(row_indices)):
        return as_numbers(edited)
    return edited


def _has_lost_all_words(edited: Column, old_cells: Column) -> bool:
    """Whether `old_cells` had the only non-numeric cells, so that `edited` is numeric."""
    old_words = create_text_column(old_cells.get_observed_levels())
    if not as_numbers(old_words).missing_mask.any():
        return False
    return has_only_numeric_levels(edited.reorder_levels(edited.get_observed_levels()))


def format_r_cells(cells: Column) -> str:
    """Return an R vector of `cells`. Levels are strings."""
    texts = [cells.format_cell(index) for index in range(len(cells))]
    if cells.kind == Kind.NUMBER:
        return format_r_vector(
            None if np.isnan(value) else value for value in cells.values.tolist()
        )
    if cells.kind == Kind.LOGICAL:
        return f"as.logical({format_r_vector(texts)})"
    if cells.kind == Kind.DATE:
        return f"as.Date({format_r_vector(texts)})"
    if cells.kind == Kind.TIME:
        times = (
            "as.POSIXct(NA)" if np.isnan(value) else deparse(build_r_time(value))
            for value in cells.values.tolist()
        )
        return f"c({', '.join(times)})"
    return format_r_vector(texts)


def generate_r_assignment(
    column: Column, variable: str, r_index: str, texts: Sequence[str], is_result_coded: bool
) -> list[str]:
    """Return the R lines that write `texts` to the rows `r_index` of `column`."""
    target, cells = format_r_column(variable), parse_cells(column, variable, texts)
    lines = [
        f"levels({target}) <- c(levels({target}), {format_r_value(level)})"
        for level in cells.levels
        if column.kind == Kind.CATEGORY and level not in column.levels
    ]
    lines.append(f"{target}[{r_index}] <- {format_r_cells(cells)}")
    if column.is_coded and not is_result_coded:
        lines.append(f"{target} <- as.numeric({target})")
    return lines
