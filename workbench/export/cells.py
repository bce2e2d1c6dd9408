"""Table cells for the renderers: as aligned display text, or as full-precision data."""

import math
import re
from collections.abc import Iterator

from workbench.progress import report_progress
from workbench.report.items import Cell, NumericCell, Row, Table, get_cell_text, get_decimal_suffix

_FORMULA_PATTERN = re.compile(r"\s*[=+\-@]|[\t\r]")
_PROGRESS_INTERVAL_ROWS = 200
# In a table with at least this many rows, only a sample of rows is scanned for interval cells.
_MIN_SAMPLED_TABLE_ROWS = 20_000
_SAMPLE_STRIDE_FACTOR = 100
_PUNCTUATION_SPACE = "\u2008"
_FIGURE_SPACE = "\u2007"
_WORD_JOINER = "\u2060"
MAX_PORTRAIT_COLUMNS = 8  # a document with a wider table uses landscape pages


def count_columns(table: Table) -> int:
    return len(table.header) or max((len(row.cells) for row in table.rows), default=0)


def iter_padded_rows(table: Table) -> Iterator[tuple[Row, list[Cell]]]:
    """Yield each row with its cells, padded with empty strings to the column count."""
    column_count = count_columns(table)
    for index, row in enumerate(table.rows):
        if not index % _PROGRESS_INTERVAL_ROWS:
            report_progress(index / len(table.rows))
        yield row, [*row.cells, *[""] * (column_count - len(row.cells))]


def align_decimals(table: Table) -> list[tuple[Row, list[tuple[Cell, str]]]]:
    """Return each row with (cell, padding) pairs that align the decimal points.

    `padding` is text whose width the renderer adds on the cell's right.
    """
    rows = list(iter_padded_rows(table))
    suffixes = [[get_decimal_suffix(cell) for cell in cells] for _, cells in rows]
    longest_suffixes = [
        max((suffix for suffix in column if suffix is not None), key=len, default="")
        for column in zip(*suffixes, strict=True)
    ]
    return [
        (
            row,
            [
                (cell, "" if suffix is None else longest_suffix[len(suffix) :])
                for cell, suffix, longest_suffix in zip(
                    cells, row_suffixes, longest_suffixes, strict=True
                )
            ],
        )
        for (row, cells), row_suffixes in zip(rows, suffixes, strict=True)
    ]


def pad_cell(cell: Cell, padding: str) -> str:
    """Append spaces as wide as `padding`, and a word joiner that prevents trimming them."""
    if not padding:
        return get_cell_text(cell)
    spaces = "".join(
        _PUNCTUATION_SPACE if character in ".)" else _FIGURE_SPACE for character in padding
    )
    return get_cell_text(cell) + spaces + _WORD_JOINER


def iter_data_rows(table: Table) -> Iterator[tuple[Row | None, list[str | float | None]]]:
    """Yield (None, header), then each row with full-precision values.

    An interval occupies two columns.
    """
    sampled_indices = range(
        0, len(table.rows), len(table.rows) // _MIN_SAMPLED_TABLE_ROWS * _SAMPLE_STRIDE_FACTOR + 1
    )
    interval_columns = {
        column_index
        for row_index in sampled_indices
        for column_index, cell in enumerate(table.rows[row_index].cells)
        if isinstance(cell, NumericCell) and len(cell.values) == 2
    }
    interval_columns |= {
        column_index
        for column_index, title in enumerate(table.header)
        if title.endswith(("% confidence", "% prediction"))
    }
    if table.header:
        yield (
            None,
            [
                field_name
                for column_index, title in enumerate(table.header)
                for field_name in (
                    (f"{title} (low)", f"{title} (high)")
                    if column_index in interval_columns
                    else (title,)
                )
            ],
        )
    for row, cells in iter_padded_rows(table):
        values: list[str | float | None] = []
        for column_index, cell in enumerate(cells):
            cell_values = (
                [cell or (row.export_label if column_index == 0 else "")]
                if isinstance(cell, str)
                else [_encode_number(value) for value in cell.values]
            )
            field_count = 2 if column_index in interval_columns else 1
            values += [*cell_values, *[None] * (field_count - len(cell_values))]
        yield row, values


def _encode_number(value: float) -> str | float:
    return value if math.isfinite(value) else {"nan": "NA", "inf": "Inf"}.get(str(value), "−Inf")


def escape_spreadsheet_formula(text: str) -> str:
    """Prefix an apostrophe to `text` that a spreadsheet would evaluate, such as =1+1."""
    return (
        "'" + text
        if _FORMULA_PATTERN.match(text) and not re.fullmatch(r"[-+][0-9.]*", text)
        else text
    )


def sanitize_text(text: str) -> str:
    """Replace the characters that are invalid in XML with U+FFFD."""
    return re.sub(r"[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]", "\ufffd", text)
