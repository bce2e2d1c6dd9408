"""Layout detection for text files and sheets: separator, header row and first data row."""

import itertools
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import lru_cache

from workbench.data.source import ImportIssue, ImportOptions, Resolution
from workbench.errors import UserError, format_count, quote_text
from workbench.formats.column_types.annotated_numbers import is_absent_number, is_numeric_cell
from workbench.formats.common.cell_parsing import is_number
from workbench.formats.text_tables.header_rows import is_spanner_row, is_year, read_header
from workbench.formats.text_tables.separators import find_modal_width

SEPARATORS = {"\t": "Tab", ";": "Semicolon", "|": "Pipe", ",": "Comma", " ": "White space"}
LAYOUT_SAMPLE_LINES = 100
_NUMBER_CACHE_SIZE = 4096

# Header detection
_HEADER_SAMPLE_ROWS = 20
_HEADER_SAMPLE_COLUMNS = 60
_MIN_FIRST_TABLE_ROWS = 6
_MIN_YEAR_NAMES = 3
_MAX_INTEGER_NAME_LENGTH = 8

_is_numeric_cached = lru_cache(_NUMBER_CACHE_SIZE)(is_numeric_cell)


@dataclass(frozen=True)
class Layout:
    column_names: list[str]
    data_start_index: int  # index of the first data row
    has_row_names: bool
    issues: list[ImportIssue]
    labels: Sequence[str] = ()


def _count_nonempty_cells(row: Sequence[str]) -> int:
    return sum(map(bool, row))


def _measure_row_width(row: Sequence[str]) -> int:
    """Return the length of `row` without its trailing empty cells."""
    return max((index + 1 for index, cell in enumerate(row) if cell), default=0)


def detect_layout(
    rows: Sequence[list[str]], options: ImportOptions, is_first_cell_quoted: bool
) -> Layout:
    """Detect the header row, the first data row and row names in the leading `rows`.

    `is_first_cell_quoted` is true if rows start with a quoted cell, as when R writes row names.
    """
    rows = _select_first_table(rows, options.skip or 0)
    nonblank_indices = [index for index in range(options.skip or 0, len(rows)) if any(rows[index])]
    if not nonblank_indices:
        raise UserError("it has no rows.")
    sample_rows = [rows[index] for index in nonblank_indices[len(nonblank_indices) // 3 :]]
    width_counts = Counter(
        len(row) for row in sample_rows if _count_nonempty_cells(row) > 1
    ) or Counter([1])
    column_count = find_modal_width(width_counts)
    sample_rows = [
        row + [""] * (column_count - len(row))
        for row in sample_rows
        if _count_nonempty_cells(row) >= min(2, column_count)
    ][:_HEADER_SAMPLE_ROWS]
    nonempty_columns = [
        index for index in range(column_count) if any(row[index] for row in sample_rows)
    ]
    numeric_columns = [
        index
        for index in nonempty_columns[:_HEADER_SAMPLE_COLUMNS]
        if 2 * sum(_is_numeric_cached(row[index]) for row in sample_rows)
        > sum(not is_absent_number(row[index]) for row in sample_rows)
    ]

    def mark_text_cells(row: list[str]) -> list[bool]:
        """Return, for each non-missing cell in `numeric_columns`, whether it is non-numeric."""
        return [
            not _is_numeric_cached(cell) for cell in _select_non_missing_cells(row, numeric_columns)
        ]

    def is_data_row(row: list[str]) -> bool:
        text_mask = mark_text_cells(row)
        return (
            len(row) >= column_count
            and 2 * _count_nonempty_cells(row) > len(nonempty_columns)
            and 2 * sum(text_mask) < len(text_mask)
            and not _has_year_names(row)
        )

    header_index = (
        nonblank_indices[0]
        if options.skip is not None
        else _find_header_index(
            rows, nonblank_indices, column_count, len(nonempty_columns), is_data_row
        )
    )
    has_spanner = (
        options.skip is None
        and options.header != "no"
        and header_index > 0
        and all(map(is_year, filter(_is_numeric_cached, rows[header_index])))
        and is_spanner_row(rows[header_index - 1], rows[header_index])
    )
    header_index -= has_spanner
    names, issues = rows[header_index], []
    if title_indices := [index for index in nonblank_indices if index < header_index]:
        title = quote_text(" ".join(filter(None, rows[title_indices[0]])))
        issues.append(
            ImportIssue(
                f"Skipped {format_count(len(title_indices), 'row')} above the header: {title}."
            )
        )
    if options.header == "no" or (
        not options.header
        and not has_spanner
        and _is_first_row_data(names, sample_rows, numeric_columns)
    ):
        if not options.header:
            resolution = Resolution("Use it as the header", "header", ("yes",))
            message = "The first row contains data, so the columns are named V1, V2, …."
            issues.append(ImportIssue(message, (resolution,)))
        return Layout([""] * max(column_count, len(names)), header_index, False, issues)

    header = read_header(rows, header_index, numeric_columns, has_spanner)
    names, labels, data_start = header.names, header.labels, header.data_start_index
    issues += header.issues
    data_rows = [row for row in rows[data_start:] if _count_nonempty_cells(row) > 1]
    row_widths = [_measure_row_width(row) for row in data_rows]
    is_mostly_full_width = 2 * row_widths.count(column_count) > len(data_rows)
    is_mostly_wider = 2 * sum(width > len(names) for width in row_widths) > len(data_rows)
    has_row_names = len(names) == column_count - 1 and is_mostly_full_width
    if has_row_names:
        first_cells = [row[0] for row in data_rows]
        issues += _check_row_names(first_cells, column_count, options, is_first_cell_quoted)
        names, labels = ["", *names], []
    elif len(names) < column_count and is_mostly_wider:
        raise UserError(
            f"its header has {format_count(len(names), 'name')}, but its rows have {column_count} "
            "cells."
        )
    names = names + [""] * (column_count - len(names))
    return Layout(names, data_start, has_row_names, issues, labels)


def _check_row_names(
    first_cells: list[str], column_count: int, options: ImportOptions, is_first_cell_quoted: bool
) -> list[ImportIssue]:
    """Check that `first_cells` are row names, for which R writes no header cell.

    Treating any other values as row names would shift every column by one.
    """
    mismatch = (
        f"header has {format_count(column_count - 1, 'name')}, but its rows have {column_count} "
        "cells"
    )
    is_unique = len(set(first_cells)) == len(first_cells)
    if is_unique and is_first_cell_quoted:
        return []
    if not is_unique or any(is_number(cell) and not cell.isdigit() for cell in first_cells):
        raise UserError(
            f"its {mismatch}. Name every column, and quote numbers that have a decimal comma."
        )
    row_numbers = [int(cell) for cell in first_cells if cell.isdecimal()]
    if row_numbers == sorted(row_numbers) or options.header:
        return []
    resolution = Resolution("The first cells are row names", "header", ("yes",), is_applied=True)
    return [ImportIssue(f"The file’s {mismatch}.", (resolution,), is_ambiguous=True)]


def _find_header_index(
    rows: Sequence[list[str]],
    nonblank_indices: list[int],
    column_count: int,
    nonempty_column_count: int,
    is_data_row: Callable[[list[str]], bool],
) -> int:
    """Return the row above the data whose non-empty cell count best matches that of the data.

    A title row has fewer non-empty cells than the header, or is followed by a blank row.
    """

    def can_be_header(row: list[str]) -> bool:
        is_row_name_header = len(row) == column_count == 2 and not row[0]
        cell_count = _count_nonempty_cells(row)
        return is_row_name_header or (
            cell_count >= min(2, nonempty_column_count) and 2 * cell_count >= nonempty_column_count
        )

    candidates = [index for index in nonblank_indices if can_be_header(rows[index])]
    uncommented = [index for index in candidates if not rows[index][0].startswith("# ")]
    candidates = uncommented or candidates or nonblank_indices
    above_data = list(itertools.takewhile(lambda index: not is_data_row(rows[index]), candidates))
    if not above_data or len(above_data) == len(candidates):
        return candidates[0]

    def score_header(index: int) -> tuple[int, bool, bool, int]:
        row = rows[index]
        is_first_name_absent = len(row) == column_count - 1 or not row[0]
        excess_count = _count_nonempty_cells(row) - nonempty_column_count
        # In a sparse table, the header also names the columns that are empty in the sample.
        penalty = 0 if excess_count > 0 and len(row) <= column_count else abs(excess_count) * 2
        if is_first_name_absent and _count_nonempty_cells(row) < nonempty_column_count:
            penalty -= 1
        is_followed_by_row = index + 1 < len(rows) and any(rows[index + 1])
        return -penalty, is_followed_by_row, len(row) == column_count and not row[0], -index

    return max(above_data, key=score_header)


def _has_year_names(row: list[str]) -> bool:
    """Whether the numbers in `row` are all years, at a constant interval."""
    years = list(filter(_is_numeric_cached, row))
    return (
        len(years) >= _MIN_YEAR_NAMES
        and all(map(is_year, years))
        and len({int(right) - int(left) for left, right in itertools.pairwise(years)} - {0}) == 1
    )


def _is_text_header(row: list[str], data_row: list[str]) -> bool:
    if _count_nonempty_cells(data_row) == 2 and not all(map(is_number, filter(None, data_row))):
        return False  # a key and its value
    return _count_nonempty_cells(row) >= _count_nonempty_cells(data_row) and (
        _has_year_names(row) or not any(map(is_number, row[:_HEADER_SAMPLE_COLUMNS]))
    )


def _select_first_table(rows: Sequence[list[str]], start_index: int) -> Sequence[list[str]]:
    """Return `rows` up to a blank row that follows a table, so that a second one has no effect."""
    run_length = 0
    for index in range(start_index, len(rows)):
        if not any(row := rows[index]) and run_length >= _MIN_FIRST_TABLE_ROWS:
            return rows[:index]
        is_data = _count_nonempty_cells(row) > 1 and any(
            map(_is_numeric_cached, row[:_HEADER_SAMPLE_COLUMNS])
        )
        is_headed = run_length or (index > start_index and _is_text_header(rows[index - 1], row))
        run_length = run_length + 1 if is_data and is_headed else 0
    return rows


def _select_non_missing_cells(row: list[str], column_indices: list[int]) -> list[str]:
    return [
        row[index]
        for index in column_indices
        if index < len(row) and not is_absent_number(row[index])
    ]


def _is_first_row_data(
    first_row: list[str], sample_rows: list[list[str]], numeric_columns: list[int]
) -> bool:
    """Whether `first_row` is data. Years and consecutive integers can be column names."""
    cells = _select_non_missing_cells(first_row, numeric_columns)
    if not cells or not all(map(is_number, cells)):
        return False
    are_integers = len(cells) > 1 and all(
        cell.isdecimal() and len(cell) <= _MAX_INTEGER_NAME_LENGTH for cell in cells
    )
    are_year_names = all(map(is_year, cells)) and (
        are_integers or not all(is_year(row[numeric_columns[0]]) for row in sample_rows)
    )
    are_consecutive = are_integers and all(
        int(right) - int(left) == 1 for left, right in itertools.pairwise(cells)
    )
    return not (are_year_names or (are_consecutive and len(cells) < len(sample_rows[0])))
