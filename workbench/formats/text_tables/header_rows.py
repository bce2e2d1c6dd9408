"""Headers of several rows: spanners over names, and names over labels or units."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from workbench.data.source import ImportIssue
from workbench.errors import quote_text
from workbench.formats.column_types.annotated_numbers import (
    is_absent_number,
    is_numeric_cell,
    is_unit,
)
from workbench.formats.column_types.labelled_codes import is_labelled_code

_MIN_YEAR, _MAX_YEAR = 1801, 2199
_MAX_HEADER_ROWS = 4
_MAX_COMPARED_COLUMNS = 60
_MAX_UNIT_LENGTH = 5

_PLACEHOLDERS = frozenset({"Response", "Open-Ended Response"})  # SurveyMonkey's second row
_IMPORT_ID_PREFIX = '{"ImportId"'  # Qualtrics's third row
_CENSUS_LABEL_PATTERN = re.compile(r".*!!.*|Geographic Area Name")
_LABEL_PATTERN = re.compile(r"[(\[][^\d]+[)\]]|.+ [(\[].+[)\]]|.{8,}\?|%")


@dataclass(frozen=True)
class Header:
    names: list[str]
    labels: list[str]
    data_start_index: int
    issues: list[ImportIssue]


def is_year(cell: str) -> bool:
    return cell.isdecimal() and len(cell) == 4 and _MIN_YEAR <= int(cell) <= _MAX_YEAR


def _pad_row(row: Sequence[str], width: int) -> list[str]:
    return [*row, *[""] * (width - len(row))]


def _has_duplicates(row: Sequence[str]) -> bool:
    cells = list(filter(None, row))
    return len(set(cells)) < len(cells)


def is_spanner_row(upper: list[str], lower: list[str]) -> bool:
    """Whether `upper` is needed to name the columns, since `lower` repeats or omits names.

    A title is a single cell in the first column, so it does not qualify.
    """
    filled_indices = [index for index, cell in enumerate(upper) if cell]
    first_index = next((index for index, cell in enumerate(lower) if cell), 0)
    if not filled_indices or upper[0].startswith("#") or len(upper) > len(lower):
        return False
    if len(filled_indices) == 1 and filled_indices[0] <= first_index:
        return False
    if _has_duplicates(lower):
        return len(set(_combine_rows(_pad_row(upper, len(lower)), lower)[0])) > len(set(lower))
    return len(upper) == len(lower) and any(
        not lower[index] or lower[index] in _PLACEHOLDERS for index in filled_indices
    )


def read_header(
    rows: Sequence[list[str]], header_index: int, numeric_columns: Sequence[int], has_spanner: bool
) -> Header:
    """Combine the row at `header_index` with the header rows below it.

    `has_spanner` is true if the next row is known to belong to the header.
    """
    names, data_start, issues = rows[header_index], header_index + 1, []
    labels = [""] * len(names)
    while data_start < min(len(rows) - 1, header_index + _MAX_HEADER_ROWS) and (
        (has_spanner and data_start == header_index + 1)
        or (data_start > header_index + 1 and _is_index_name_row(names, rows[data_start]))
        or _is_header_row(names, rows[data_start:], numeric_columns)
    ):
        row = rows[data_start]
        data_start += 1
        width = max(len(names), len(row))
        row, labels = _pad_row(row, width), _pad_row(labels, width)
        if row[0].startswith(_IMPORT_ID_PREFIX):
            issues.append(ImportIssue("Skipped a header row of Qualtrics import IDs."))
            continue
        is_spanned = _has_duplicates(names) or any(
            cell and not name for name, cell in zip(_pad_row(names, width), row, strict=True)
        )
        if is_spanned or not _PLACEHOLDERS.isdisjoint(row):
            names, new_labels = _combine_rows(_pad_row(names, width), row)
            message = (
                "The header rows were combined into one name per column, such as "
                f"{quote_text(names[-1])}."
            )
        else:
            names = [name or cell for name, cell in zip(_pad_row(names, width), row, strict=True)]
            new_labels = list(map(_format_label, names, row, strict=True))
            example = next((label for label in reversed(new_labels) if label), "")
            message = (
                f"The second header row became variable labels, such as {quote_text(example)}."
            )
        labels = [old or new for old, new in zip(labels, new_labels, strict=True)]
        issues.append(ImportIssue(message))
    return Header(names, labels, data_start, list(dict.fromkeys(issues)))


def _is_index_name_row(names: list[str], row: list[str]) -> bool:
    """Whether `row` only names the first column, as pandas writes below a header of two rows."""
    return not names[0] and any(row[:1]) and not any(row[1:])


def _is_header_row(
    names: list[str], rows: Sequence[list[str]], numeric_columns: Sequence[int]
) -> bool:
    """Whether the first of `rows` continues the header `names`. The other rows are data."""
    row, later_rows = rows[0], rows[1:]
    if not any(row):
        return False
    if row[0].startswith(_IMPORT_ID_PREFIX) or "".join(later_rows[0][:1]).startswith(
        _IMPORT_ID_PREFIX
    ):
        return True

    def is_repeated_below(index: int) -> bool:
        return any(row[index] in later_row[index : index + 1] for later_row in later_rows)

    if any(
        (cell in _PLACEHOLDERS or _CENSUS_LABEL_PATTERN.fullmatch(cell))
        and not is_repeated_below(index)
        for index, cell in enumerate(row)
    ) and not any(is_numeric_cell(row[index]) for index in numeric_columns if index < len(row)):
        return True
    if (
        names[0] == "Respondent ID"
        and not row[0]
        and all(cells[0] for cells in later_rows if any(cells))
    ):
        return True
    indices = [
        index for index in numeric_columns if index < len(row) and not is_absent_number(row[index])
    ]
    if not indices or any(re.match(r"[<>≤≥] ?[0-9.]", cell) for cell in row):
        return False
    if any(
        cell and is_repeated_below(index) for index, cell in enumerate(row[:_MAX_COMPARED_COLUMNS])
    ):
        return False
    has_spanners = _has_duplicates(names) or "" in _pad_row(names, len(row))[1 : indices[-1] + 1]
    if has_spanners and len(indices) > 1 and all(is_year(row[index]) for index in indices):
        return not any(is_year(cell) for cell in later_rows[0][indices[0] :])
    if any(is_numeric_cell(row[index]) or is_labelled_code(row[index]) for index in indices):
        return False
    # In a single numeric column, “absent” is more likely a stray value than a label.
    first_cell = row[indices[0]]
    if len(indices) > 1 or has_spanners or is_unit(first_cell):
        return True
    has_words_above_codes = any(
        cell
        and not re.search("[0-9]", cell)
        and index not in indices
        and all(re.search("[0-9]", "".join(cells[index : index + 1])) for cells in later_rows)
        for index, cell in enumerate(row[:_MAX_COMPARED_COLUMNS])
    )
    return has_words_above_codes or bool(_LABEL_PATTERN.fullmatch(first_cell))


def _format_label(name: str, cell: str) -> str:
    """Return the label for the second-row `cell`. A unit alone would not identify the variable."""
    if not cell or cell == name:
        return ""
    is_bracketed = cell[0] in "([" and cell[-1] in ")]"
    if is_bracketed or is_unit(cell) or len(cell) <= _MAX_UNIT_LENGTH:
        return f"{name} ({cell[1:-1] if is_bracketed else cell})"
    return cell.strip("! ").replace("!!", ": ")


def _combine_rows(upper: list[str], lower: list[str]) -> tuple[list[str], list[str]]:
    """Return names and labels. A spanner in `upper` extends over the blank cells to its right.

    A name is the cell of `lower` if that is unique, else the spanner and that cell.
    """
    is_survey = not _PLACEHOLDERS.isdisjoint(lower) or upper[0] == "Respondent ID"
    lower = [
        "" if cell == spanner or (spanner and cell in _PLACEHOLDERS) else cell
        for spanner, cell in zip(upper, lower, strict=True)
    ]
    cell_counts, spanner = Counter(lower), ""
    names, labels = [], []
    for upper_cell, cell in zip(upper, lower, strict=True):
        if not cell:
            name, label, spanner = upper_cell, "", ""
        else:
            spanner = upper_cell or spanner
            needs_spanner = cell_counts[cell] > 1 or is_unit(cell) or cell[0] in "(["
            name = f"{spanner}_{cell}" if spanner and needs_spanner else cell
            label = f"{spanner} {cell}" if spanner and is_survey else ""
        names.append(name)
        labels.append(label)
    return names, labels
