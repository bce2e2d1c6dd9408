"""Column summaries for the codebook, and data rows as a table."""

from dataclasses import dataclass

import numpy as np

from workbench.data.arrays import Floats, Ints
from workbench.data.column import Column, Kind
from workbench.data.dataset import Dataset
from workbench.errors import format_count, format_list
from workbench.progress import report_progress
from workbench.report.items import Cell, LazyRows, NumericCell, Row, Table
from workbench.report.numbers import format_significant
from workbench.stats.descriptive.summaries import RowWeights, compute_histogram

MAX_BARS = 24
RANGE_SIGNIFICANT_DIGITS = 5
MAX_LISTED_VALUE_LABELS = 6


@dataclass(frozen=True)
class ColumnSummary:
    missing_count: int
    values_text: str  # the range, or the levels with their counts
    bar_heights: Floats  # level counts or histogram bin counts


def summarize_column(column: Column) -> ColumnSummary:
    report_progress(stage="Reading the variables")
    missing_count = int(np.count_nonzero(column.missing_mask))
    if column.shapes is not None:
        return ColumnSummary(
            missing_count, format_count(len(column) - missing_count, "shape"), np.zeros(0)
        )
    if missing_count == len(column):
        return ColumnSummary(missing_count, "", np.zeros(0))
    if column.is_categorical or column.is_binary:
        factor = column.as_factor()
        counts = factor.count_by_level()
        level_texts = [
            f"{level} ({count:,})"
            for level, count in zip(factor.levels[:MAX_BARS], counts.tolist(), strict=False)
        ]
        if len(counts) > len(level_texts):
            level_texts.append(f"and {len(counts) - len(level_texts):,} more")
        return ColumnSummary(missing_count, ", ".join(level_texts), counts[:MAX_BARS].astype(float))
    minimum, maximum = (
        format_significant(bound, RANGE_SIGNIFICANT_DIGITS)
        if column.kind == Kind.NUMBER
        else column.format_value(bound)
        for bound in (np.nanmin(column.values), np.nanmax(column.values))
    )
    range_text = f"{minimum} to {maximum}"
    labels = format_list(
        (f"{code:g} = {label}" for code, label in column.value_labels), MAX_LISTED_VALUE_LABELS
    )
    return ColumnSummary(
        missing_count,
        f"{range_text}; {labels}" if labels else range_text,
        compute_histogram(column.values, RowWeights(), MAX_BARS)[1],
    )


def build_data_table(data: Dataset, row_indices: Ints) -> Table:
    def build_cell(column: Column, row_index: int) -> Cell:
        text = column.format_cell(row_index) or ""
        return (
            NumericCell((float(column.values[row_index]),), text)
            if text and column.kind == Kind.NUMBER
            else text
        )

    def build_rows(row_slice: slice) -> list[Row]:
        return [
            Row([build_cell(column, row_index) for column in data.columns.values()])
            for row_index in row_indices[row_slice].tolist()
        ]

    text_columns = [index for index, column in enumerate(data.columns.values()) if column.is_coded]
    return Table(
        "",
        data.names,
        LazyRows(len(row_indices), build_rows, len(data.columns)),
        text_columns=text_columns,
    )
