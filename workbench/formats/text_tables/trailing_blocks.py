"""Rows below a blank row that are not observations: a second table, or summaries by group."""

import re
from dataclasses import dataclass, replace

import numpy as np

from workbench.data.arrays import Bools, Floats, Ints
from workbench.data.source import ImportIssue, ImportOptions, Resolution
from workbench.errors import format_count, quote_text
from workbench.formats.column_types.annotated_numbers import is_absent_number, is_numeric_cell
from workbench.formats.column_types.raw_columns import RawColumn
from workbench.formats.common.cell_parsing import is_number
from workbench.formats.text_tables.header_rows import is_year

_MIN_TABLE_ROWS = 3
_MIN_ROWS_PER_BLOCK = 3  # on average; with fewer, blank rows are line spacing
_MAX_EXAMINED_BLOCKS = 20
_MAX_EXAMINED_COLUMNS = 60
_MAX_TITLE_ROWS = 3
_MAX_SUMMARY_ROWS = 100
_MIN_GROUP_ROWS = 2
_MIN_DISTINCT_VALUES = 3
_MAX_DECIMALS = 9
_MAX_SAMPLE_ROWS = 100
# Matching statistics prove a summary below these probabilities of a coincidence.
_MAX_PROBABILITY = 1e-3
_SUSPECT_PROBABILITY = 0.05  # for rows that also look unlike the data
_ROUNDING_TOLERANCE = 0.501  # in units of the last digit
_SUMMARY_WORD_PATTERN = re.compile(
    r"(?i)\b(means?|averages?|avg|medians?|totals?|sums?|summary|sd|std\.?( "
    r"?dev)?|min|max|minimum|maximum|count)\b"
)


@dataclass(frozen=True)
class TrailingBlock:
    """The rows from `start_index` are dropped, unless `issue` is ambiguous."""

    start_index: int
    issue: ImportIssue


def _count_decimals(cell: str) -> int:
    match = re.search(r"[.,]([0-9]*[1-9])0*[^0-9]*$", cell)
    return len(match[1]) if match else 0


class _Table:
    """The rows `row_indices` of `columns`, described by a sample."""

    def __init__(self, columns: list[RawColumn], row_indices: Ints) -> None:
        self.columns, self.row_indices = columns, row_indices
        sample_indices = row_indices[:: len(row_indices) // _MAX_SAMPLE_ROWS + 1]
        rows = [self.get_cells(index) for index in sample_indices]
        self.sample_columns = list(zip(*rows, strict=True))
        self.numeric_mask = [
            2 * sum(map(is_numeric_cell, cells)) > sum(not is_absent_number(cell) for cell in cells)
            for cells in self.sample_columns
        ]

    def get_cells(self, row_index: int) -> list[str]:
        return [column.format_cell(row_index) for column in self.columns]

    def is_header(self, cells: list[str], next_cells: list[str], has_title: bool) -> bool:
        """Whether `cells` are the names of another table, rather than a row with stray text."""
        names = list(filter(None, cells))
        if len(set(names)) < len(names) or any(
            is_numeric_cell(name) and not is_year(name) for name in names
        ):
            return False
        misplaced_count = sum(
            not is_absent_number(cell)
            and (not is_numeric_cell(cell) if is_numeric else is_number(next_cell))
            for cell, next_cell, is_numeric in zip(
                cells, next_cells, self.numeric_mask, strict=True
            )
        )
        is_new = not any(
            cell in column for cell, column in zip(cells, self.sample_columns, strict=True) if cell
        )
        is_narrower = any(
            not cell and not next_cell and all(column)
            for cell, next_cell, column in zip(cells, next_cells, self.sample_columns, strict=True)
        )
        if has_title:
            return misplaced_count > 0
        return is_new and misplaced_count > (0 if is_narrower else 1)

    def is_unlike_data(self, cells: list[str]) -> bool:
        """Whether `cells` have extra decimals, a summary's label, or omit an always-filled cell."""
        return any(
            all(column)
            if not cell
            else _count_decimals(cell) > max(map(_count_decimals, column))
            if is_numeric and is_number(cell)
            else _SUMMARY_WORD_PATTERN.search(cell) and cell not in column
            for cell, column, is_numeric in zip(
                cells, self.sample_columns, self.numeric_mask, strict=True
            )
        )

    def compute_coincidence_probability(self, row_index: int) -> float | None:
        """Return None unless each number in the row is a statistic of its group or of the table.

        Otherwise, return roughly the probability that an observation would match as closely.
        """
        cells = self.get_cells(row_index)
        numeric_indices = [index for index, cell in enumerate(cells) if is_number(cell)]
        group_mask = np.ones(len(self.row_indices), bool)
        for cell in cells:
            if cell and not is_number(cell):
                group_mask &= self._match_group(cell)
        probability = self._match_statistics(row_index, numeric_indices, group_mask)
        key_index, *value_indices = numeric_indices  # the group may have a numeric code
        if probability is None and value_indices:
            keys = self.columns[key_index].lenient_numbers
            group_mask &= keys[self.row_indices] == keys[row_index]
            return self._match_statistics(row_index, value_indices, group_mask)
        return probability

    def _match_group(self, cell: str) -> Bools:
        """Return the rows of the group that `cell` names, as in “North” or “Mean North”."""
        group_name = _SUMMARY_WORD_PATTERN.sub("", cell).strip(" :,-()")
        for column in self.columns:
            for name in filter(None, (cell, group_name)):
                mask: Bools = column.match_text(name)[self.row_indices]
                if mask.any():
                    return mask
        return np.ones(len(self.row_indices), bool)

    def _match_statistics(
        self, row_index: int, column_indices: list[int], group_mask: Bools
    ) -> float | None:
        probability = 1.0
        for column in (self.columns[index] for index in column_indices):
            values: Floats = column.lenient_numbers[self.row_indices[group_mask]]
            values = values[np.isfinite(values)]
            if len(values) < _MIN_GROUP_ROWS:
                return None
            standard_deviation = values.std(ddof=1)
            statistics = np.array(
                [values.mean(), values.sum(), np.median(values), standard_deviation, len(values)]
            )
            decimal_count = min(_count_decimals(column.format_cell(row_index)), _MAX_DECIMALS)
            tolerance = _ROUNDING_TOLERANCE / 10**decimal_count
            if not (abs(statistics - column.lenient_numbers[row_index]) <= tolerance).any():
                return None
            if len(np.unique(values)) >= _MIN_DISTINCT_VALUES:
                probability *= min(2 * tolerance / standard_deviation, 1)
        return probability


def find_trailing_block(
    columns: dict[str, RawColumn],
    nonblank_mask: Bools,
    header: list[str],
    first_row_index: int,
    options: ImportOptions,
) -> TrailingBlock | None:
    """Return the first block below a blank row that is, or may be, something other than data."""
    if nonblank_mask.all() or len(columns) < 2:
        return None
    row_indices = np.flatnonzero(nonblank_mask)
    starts = np.flatnonzero(np.diff(row_indices) > 1) + 1  # indices into `row_indices`
    if len(row_indices) < _MIN_ROWS_PER_BLOCK * len(starts):
        return None
    examined_columns = list(columns.values())[:_MAX_EXAMINED_COLUMNS]
    for start in starts[starts >= _MIN_TABLE_ROWS][-_MAX_EXAMINED_BLOCKS:].tolist():
        first_cells = [column.format_cell(row_indices[start]) for column in examined_columns]
        has_values = any(is_number(cell) and not is_year(cell) for cell in first_cells)
        if has_values and len(row_indices) - start > _MAX_SUMMARY_ROWS:
            continue
        table = _Table(examined_columns, row_indices[:start])
        issue = _build_block_issue(table, row_indices[start:], header, first_row_index, options)
        if issue:
            return TrailingBlock(int(row_indices[start]), issue)
    return None


def _build_block_issue(
    table: _Table, block: Ints, header: list[str], first_row_index: int, options: ImportOptions
) -> ImportIssue | None:
    rows = [table.get_cells(index) for index in block[: _MAX_TITLE_ROWS + 2]]
    title_count = next((index for index, row in enumerate(rows) if sum(map(bool, row)) > 1), None)
    if title_count is None:
        return None  # footnotes
    first_row, *later_rows = rows[title_count:]
    example = quote_text(", ".join(filter(None, rows[0])))
    description = f"{format_count(len(block), 'row')} below a blank row, starting with {example}"
    is_repeated_header = first_row == header[: len(first_row)]
    if (later_rows or title_count) and (title_count or not is_repeated_header):
        next_row = later_rows[0] if later_rows else [""] * len(first_row)
        if is_repeated_header or table.is_header(first_row, next_row, title_count > 0):
            skip_count = str(first_row_index + block[title_count])
            resolution = Resolution("Read that table instead", "skip", (skip_count,))
            return ImportIssue(f"Skipped a second table: {description}.", (resolution,))
    if options.total_row == "keep":
        return None
    keep = Resolution("Keep as cases", "total_row", ("keep",))
    is_summary = _classify_summary_rows(table, block)
    if is_summary:
        return ImportIssue(f"Skipped {description}: a summary of the rows above.", (keep,))
    if is_summary is False and not is_repeated_header:
        return None
    if options.total_row == "drop":
        return ImportIssue(f"Skipped {description}.", (keep,))
    alternative = "a second table" if is_repeated_header else "a summary of the rows above"
    message = f"The file ends with {description}. That could be more data, or {alternative}."
    drop = Resolution("Leave out", "total_row", ("drop",))
    return ImportIssue(message, (drop, replace(keep, is_applied=True)), is_ambiguous=True)


def _classify_summary_rows(table: _Table, block: Ints) -> bool | None:
    """Return whether the rows of `block` summarize `table`, or None if they only may."""
    if len(block) > min(_MAX_SUMMARY_ROWS, len(table.row_indices)):
        return False
    rows = {int(index): table.get_cells(index) for index in block}
    numeric_rows = {
        index: cells
        for index, cells in rows.items()
        if sum(map(bool, cells)) > 1 and any(map(is_number, cells))
    }
    if not numeric_rows:
        return False
    title = " ".join(rows[int(block[0])]) if block[0] not in numeric_rows else ""
    has_title = bool(_SUMMARY_WORD_PATTERN.search(title))
    unlike_count = sum(map(table.is_unlike_data, numeric_rows.values()))
    if unlike_count == len(numeric_rows) > 1 and all(
        any(map(_SUMMARY_WORD_PATTERN.fullmatch, cells)) for cells in numeric_rows.values()
    ):
        return True
    is_suspect = has_title or 2 * unlike_count > len(numeric_rows)
    probability = 1.0
    for index in numeric_rows:
        if (row_probability := table.compute_coincidence_probability(index)) is None:
            return None if is_suspect else False
        probability *= row_probability
    if has_title or probability < (_SUSPECT_PROBABILITY if is_suspect else _MAX_PROBABILITY):
        return True
    return None if is_suspect or (len(numeric_rows) > 1 and probability < 1) else False
