"""Splitting of lines into cells, and detection of the separator."""

import csv
import itertools
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

from workbench.formats.column_types.annotated_numbers import is_numeric_cell
from workbench.formats.common.cell_parsing import is_number

_CANDIDATES = "\t;|, "  # a tie selects the earlier one
_MAX_FIELD_SIZE = 2**31 - 1
_SEPARATOR_SAMPLE_ROWS = 40
_SEPARATOR_NUMERIC_SAMPLE_ROWS = 10
_SEPARATOR_SAMPLE_COLUMNS = 30
_SINGLE_CELL_ROW_ALLOWANCE = 3
_MAX_SCORED_HEADER_INDEX = 5
_TEXT_HEADER_BONUS = 0.25
_FULL_HEADER_BONUS = 0.25
_WHITESPACE_PENALTY = 0.1
_SEPARATOR_SCORE_THRESHOLD = 0.6

# A quoted field, a quoted field that is unterminated at the end of the text, or an unquoted field.
_FIELD_PATTERN = re.compile(r'"((?:[^"\\]|\\.|"")*+)(?:"(?=\s|$)|(?P<open>\Z))|(\S+)', re.DOTALL)
# Empty or quoted cells of another separator, which a table separated by white space does not have.
_OTHER_SEPARATOR_PATTERN = re.compile(r',,|;;|\|\||"[,;|]"')
# A line that is one quoted field, as a spreadsheet saves a line that it did not split.
_WRAPPED_LINE_PATTERN = re.compile(rb'(?m)^"((?:[^"\r\n]++|"")++)"[;,]*(?=\r?$)')

csv.field_size_limit(_MAX_FIELD_SIZE)


def split_rows(lines: Iterable[str], separator: str) -> Iterator[tuple[int, list[str]]]:
    """Yield the number of lines consumed and the trimmed cells, for each row."""
    if separator == " ":
        yield from _split_at_whitespace(lines)
        return
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    for row in reader:
        yield reader.line_num, [cell.strip() for cell in row]


def _split_at_whitespace(lines: Iterable[str]) -> Iterator[tuple[int, list[str]]]:
    numbered_lines = enumerate(lines, 1)
    for line_number, line in numbered_lines:
        if '"' not in line:
            yield line_number, line.split()
            continue
        while (matches := list(_FIELD_PATTERN.finditer(line)))[-1]["open"] is not None:
            continuation_lines = []
            for _, next_line in numbered_lines:
                continuation_lines.append(next_line)
                if '"' in next_line:
                    break
            if not continuation_lines:
                break
            line_number += len(continuation_lines)
            line = "".join([line, *continuation_lines])
        yield line_number, [match[3] or re.sub(r'[\\"]"', '"', match[1]) for match in matches]


def detect_separator(lines: Sequence[str]) -> str:
    """Return the separator that gives equal row widths, numeric cells and a non-numeric header."""
    other_separator_count = sum(
        bool(_OTHER_SEPARATOR_PATTERN.search(line)) for line in lines[:_SEPARATOR_SAMPLE_ROWS]
    )

    value_lines = [line.strip() for line in lines[1:_SEPARATOR_SAMPLE_ROWS] if line.strip()]
    # A single column of numbers such as “52 kg” has spaces in its values only.
    is_single_column = (
        bool(lines)
        and len(lines[0].split()) == 1
        and all(
            not is_number(line) and is_numeric_cell(line) if " " in line else len(line.split()) == 1
            for line in value_lines
        )
    )

    def score_separator(separator: str) -> float:
        head = itertools.islice(split_rows(lines, separator), _SEPARATOR_SAMPLE_ROWS)
        rows = [row for _, row in head if any(row) and not row[0].startswith("#")] or [[]]
        width_counts = Counter(len(row) for row in rows if len(row) > 1)
        if not width_counts or 2 * width_counts.total() < len(rows) - _SINGLE_CELL_ROW_ALLOWANCE:
            return 0
        if separator == " " and (is_single_column or 2 * other_separator_count > len(rows)):
            return 0
        column_count = find_modal_width(width_counts)
        table_rows = list(itertools.dropwhile(lambda row: len(row) != column_count, rows))
        cells = [
            cell
            for row in table_rows[-_SEPARATOR_NUMERIC_SAMPLE_ROWS:]
            for cell in row[:_SEPARATOR_SAMPLE_COLUMNS]
        ]
        numeric_proportion = sum(map(is_numeric_cell, cells)) / len(cells)
        has_text_header = (
            not any(map(is_number, table_rows[0][:_SEPARATOR_SAMPLE_COLUMNS]))
            and rows.index(table_rows[0]) <= _MAX_SCORED_HEADER_INDEX
        )
        bonus = _TEXT_HEADER_BONUS if has_text_header else 0
        if has_text_header and width_counts[column_count] == len(rows):
            bonus += _FULL_HEADER_BONUS
        # Text cells contain spaces in any file, so white space needs a higher score to be selected.
        penalty = _WHITESPACE_PENALTY if separator == " " else 0
        return width_counts[column_count] / len(table_rows) + numeric_proportion + bonus - penalty

    scores = {separator: score_separator(separator) for separator in _CANDIDATES}
    best_separator = max(scores, key=scores.__getitem__)
    return best_separator if scores[best_separator] > _SEPARATOR_SCORE_THRESHOLD else ","


def unwrap_lines(content: bytes) -> bytes:
    """Remove the quotes around each line of `content` that is a single quoted field."""
    return _WRAPPED_LINE_PATTERN.sub(lambda match: match[1].replace(b'""', b'"'), content)


def has_wrapped_lines(head: bytes, requested_separator: str) -> bool:
    """Whether `head` is a table of equal rows once its wholly quoted lines are unwrapped.

    A single column of quoted text is not: its header or its other cells have no separator.
    """
    if not _WRAPPED_LINE_PATTERN.search(head):
        return False
    lines = unwrap_lines(head).decode().splitlines(keepends=True)
    separator = requested_separator or detect_separator(lines)
    rows = [row for _, row in split_rows(lines, separator) if any(row)]
    table_rows = list(itertools.dropwhile(lambda row: len(row) < 2, rows))
    if separator == " " or len(table_rows) < 2 or len(set(map(len, table_rows))) > 1:
        return False
    header, first_row = table_rows[:2]
    # The lines may be the values of a single column, such as “Lee, Ann” or “1,5”.
    if len(table_rows) < len(rows) and (
        any(map(is_number, header)) or not any(map(is_number, first_row))
    ):
        return False
    if len(header) == 2 and all(map(is_number, header)):
        return False
    original_rows = split_rows(head.decode().splitlines(keepends=True), separator)
    return rows != [row for _, row in original_rows if any(row)]


def find_modal_width(width_counts: Counter[int]) -> int:
    """Return the most frequent row width; the largest one if there is a tie."""
    return max(width_counts, key=lambda width: (width_counts[width], width))
