"""Removal of non-data rows: blank rows, repeated headers, footnotes, totals and later tables."""

import re
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from workbench.data.arrays import Bools, Ints
from workbench.data.source import ImportIssue, ImportOptions, Resolution
from workbench.errors import UserError, format_count, format_list, quote_text
from workbench.formats.column_types.raw_columns import RawColumn
from workbench.formats.common.cell_parsing import is_missing_marker, is_number
from workbench.formats.text_tables.trailing_blocks import find_trailing_block

_FOOTNOTE_PATTERN = re.compile(
    r"(?i)(sources?|notes?|data from database|last updated)\b|[*#†(]|[-=_`~]{3,}$"
)
_TOTAL_PATTERN = re.compile(r"(?i)(grand )?totals?:?|sub-?totals?\b.*")  # matched in any row
_FIRST_ROW_TOTAL_PATTERN = re.compile(
    r"(?i)(grand )?totals?\b.*|(sum|summe|gesamt|insgesamt|overall):?"
)
# Labels such as "Average" are also common categories, so they match only if they occur once in
# their column, in the last rows of the table.
_SUMMARY_PATTERN = re.compile(
    _FIRST_ROW_TOTAL_PATTERN.pattern
    + r"|(mean|average|avg|median|sd|std\.? ?dev\.?|count|n|min|max|minimum|maximum):?"
    + r"|(?!above|below).+ \(?(mean|average)\)?|(mean|average) (of|for) .+"
)
# Without another summary label, these are North, South Dakota and given names.
_WEAK_SUMMARY_LABELS = {"n", "sd", "min", "max"}

_MIN_ROWS_FOR_TOTALS = 4
_MIN_FOOTNOTE_SPACES = 3
_MAX_TRAILING_SUMMARY_ROWS = 8
_MAX_LABEL_CELLS = 3
_MIN_AGGREGATED_VALUES = 3
_MAX_LISTED_ROWS = 4
_MEAN_RELATIVE_TOLERANCE = 1e-6
_SUM_RELATIVE_TOLERANCE = 1e-3


def drop_non_data_rows(
    columns: dict[str, RawColumn],
    header: list[str],
    first_row_index: int,
    options: ImportOptions,
    issues: list[ImportIssue],
) -> tuple[dict[str, RawColumn], Ints]:
    """Return the filtered columns and the indices of their rows in `columns`. Appends to `issues`.

    `first_row_index` is the index in the file of the first row of `columns`.
    """
    data_mask = np.zeros(len(next(iter(columns.values()))), bool)
    for column in columns.values():
        if not data_mask.all():
            data_mask |= ~column.blank_mask
    if not data_mask.any():
        raise UserError("it has a header but no rows of data.")
    block = find_trailing_block(columns, data_mask, header, first_row_index, options)
    if block:
        data_mask[block.start_index :] &= block.issue.is_ambiguous
        issues.append(block.issue)

    header_mask = data_mask & (len(columns) > 1 and any(header))
    for column, name in zip(columns.values(), header, strict=True):
        if name and header_mask.any():
            header_mask &= column.match_text(name)
    if header_mask.any():
        data_mask &= ~header_mask
        issues.append(
            ImportIssue(f"Skipped {format_count(int(header_mask.sum()), 'repeated header row')}.")
        )

    first_column, *other_columns = columns.values()
    comment_codes = [
        code
        for code in first_column.find_non_digit_strings("^#")
        if not is_missing_marker(first_column.get_string(code))
    ]
    if comment_codes and other_columns:
        comment_mask = data_mask & np.isin(first_column.values, comment_codes)
        comment_mask &= np.all([column.blank_mask for column in other_columns], axis=0)
        if comment_mask.any():
            data_mask &= ~comment_mask
            issues.append(
                ImportIssue(f"Skipped {format_count(int(comment_mask.sum()), 'comment line')}.")
            )

    for row_index in np.flatnonzero(data_mask)[:0:-1]:
        if not (footnote := _get_footnote(columns, row_index)):
            break
        issues.append(ImportIssue(f"Skipped a footnote below the table: {quote_text(footnote)}."))
        data_mask[row_index] = False
    is_block_reported = block and block.issue.is_ambiguous
    if (
        np.count_nonzero(data_mask) >= _MIN_ROWS_FOR_TOTALS
        and options.total_row != "keep"
        and not is_block_reported
    ):
        if options.total_row == "drop":
            # With nothing else to drop, the option refers to the last row.
            last_index = [] if block else np.flatnonzero(data_mask)[-1:].tolist()
            data_mask[list(_find_summary_rows(columns, data_mask)) or last_index] = False
        else:
            data_mask[_select_summary_rows_to_drop(columns, data_mask, issues)] = False
    row_indices = np.flatnonzero(data_mask)
    if not data_mask.all():
        columns = {name: column.take(row_indices) for name, column in columns.items()}
    return columns, row_indices


def _get_footnote(columns: dict[str, RawColumn], row_index: int) -> str:
    """Return the text of row `row_index` if it is a footnote, else ""."""
    cells = [
        (column, text) for column in columns.values() if (text := column.format_cell(row_index))
    ]
    if len(columns) < 2 or len(cells) != 1:
        return ""
    column, text = cells[0]
    if is_number(text) or is_missing_marker(text) or column.match_text(text).sum() > 1:
        return ""
    is_footnote = (
        _FOOTNOTE_PATTERN.match(text)
        or text.count(" ") >= _MIN_FOOTNOTE_SPACES
        or is_number(column.format_cell(0))
    )
    return text if is_footnote else ""


def _find_summary_rows(columns: dict[str, RawColumn], data_mask: Bools) -> dict[int, str]:
    """Return the label, by row index, of each row whose label or values suggest a summary."""
    labels: dict[int, str] = {}
    for column in columns.values():
        for code in column.find_non_digit_strings("(?i)^(grand |sub-?)?total"):
            if _TOTAL_PATTERN.fullmatch(text := column.get_string(code)):
                labels |= dict.fromkeys(
                    np.flatnonzero(data_mask & (column.values == code)).tolist(), text
                )
    row_indices = np.flatnonzero(data_mask)
    trailing_numeric_rows = [
        row_index
        for row_index in row_indices[-_MAX_TRAILING_SUMMARY_ROWS:].tolist()
        if any(is_number(column.format_cell(row_index)) for column in columns.values())
    ]
    for row_index in reversed(trailing_numeric_rows):
        label = labels.get(row_index) or _find_summary_label(
            columns, data_mask, row_index, _SUMMARY_PATTERN
        )
        if not label:
            break
        labels[row_index] = label
    if set(map(str.lower, labels.values())) <= _WEAK_SUMMARY_LABELS:
        labels.clear()
    if label := _find_summary_label(
        columns, data_mask, int(row_indices[0]), _FIRST_ROW_TOTAL_PATTERN
    ):
        labels[int(row_indices[0])] = label
    return labels


def _find_summary_label(
    columns: dict[str, RawColumn], data_mask: Bools, row_index: int, pattern: re.Pattern[str]
) -> str:
    """Return the row's label if it matches `pattern` or all its numbers are aggregates, else ""."""
    text_cells = [
        (column, text)
        for column in columns.values()
        if (text := column.format_cell(row_index)) and not is_number(text)
    ]
    unique_labels = [
        text
        for column, text in text_cells[:_MAX_LABEL_CELLS]
        if not is_missing_marker(text) and column.match_text(text).sum() == 1
    ]
    if label := next((text for text in unique_labels if pattern.fullmatch(text)), ""):
        return label
    numeric_count = sum(is_number(column.format_cell(row_index)) for column in columns.values())
    if 1 < numeric_count < len(columns) and all(
        _match_column_aggregates(columns, data_mask, row_index, include_means=True)
    ):
        return next(iter(unique_labels), "(no name)")
    return ""


def _match_column_aggregates(
    columns: dict[str, RawColumn], data_mask: Bools, row_index: int, include_means: bool = False
) -> Iterator[bool]:
    """Yield, for each number in row `row_index`, whether it is the sum of the other data rows.

    With `include_means`, their mean also matches.
    """
    other_rows_mask = data_mask.copy()
    other_rows_mask[row_index] = False
    for column in columns.values():
        if is_number(column.format_cell(row_index)):
            values = column.lenient_numbers
            value, other_values = values[row_index], values[other_rows_mask & np.isfinite(values)]
            has_variation = (
                np.count_nonzero(other_values) >= _MIN_AGGREGATED_VALUES
                and np.ptp(other_values) > 0
            )
            is_mean = (
                include_means
                and has_variation
                and np.isclose(other_values.mean(), value, _MEAN_RELATIVE_TOLERANCE, 0)
            )
            yield bool(
                is_mean
                or (
                    has_variation
                    and np.isclose(other_values.sum(), value, _SUM_RELATIVE_TOLERANCE, 0)
                )
            )


def _select_summary_rows_to_drop(
    columns: dict[str, RawColumn],
    data_mask: Bools,
    issues: list[ImportIssue],
) -> list[int]:
    """Return the indices of the summary rows to drop, and append to `issues`.

    A single row that is labelled as a total and equals a column sum is dropped by default. Other
    candidates produce an ambiguous issue.
    """
    labels = _find_summary_rows(columns, data_mask)
    if not labels:
        return []
    (row_index, label), *other_candidates = labels.items()
    pronoun = "them" if other_candidates else "it"
    keep_resolution = Resolution(f"Keep {pronoun}", "total_row", ("keep",))
    if (
        not other_candidates
        and _FIRST_ROW_TOTAL_PATTERN.fullmatch(label)
        and any(_match_column_aggregates(columns, data_mask, row_index))
    ):
        message = f"Skipped the row {quote_text(label)}: it is the sum of the other rows."
        issues.append(ImportIssue(message, (keep_resolution,)))
        return [row_index]
    row_numbers = np.cumsum(data_mask)
    row_list = format_list(
        (f"{row_numbers[index]:,} ({quote_text(text)})" for index, text in sorted(labels.items())),
        _MAX_LISTED_ROWS,
    )
    message = (
        f"{'Rows' if other_candidates else 'Row'} {row_list} may summarize the other rows rather "
        f"than be {'observations' if other_candidates else 'an observation'}."
    )
    drop_resolution = Resolution(f"Leave {pronoun} out", "total_row", ("drop",))
    resolutions = drop_resolution, replace(keep_resolution, is_applied=True)
    issues.append(ImportIssue(message, resolutions, is_ambiguous=True))
    return []
