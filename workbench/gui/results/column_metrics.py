"""Measures a table's columns, and aligns the numbers within each."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from PySide6.QtCore import Qt
from PySide6.QtGui import QFontMetrics

from workbench.gui.widgets.theme import scale_length
from workbench.report.items import Cell, Row, Table, get_cell_text, get_decimal_suffix

_MAX_MEASURED_ROWS = 120
_SMALL_SAMPLE_ROWS = 30
# Lengths in pixels.
CELL_PADDING, ROW_PADDING, INDENT = 6, 7, 14
_MAX_UNWRAPPED_TITLE_WIDTH = 110
_MAX_TITLE_WIDTH = 300
_MAX_RESERVED_TEXT_WIDTH = 120
_MAX_RESERVED_TITLE_WIDTH = 150
_TEXT_MARGIN = 2  # covers the rounding of fractional text widths
_TRAILING_MARKS = re.compile(r"[)*†]*$")


def get_cell(row: Row, column_index: int) -> Cell:
    return row.cells[column_index] if column_index < len(row.cells) else ""


def get_left_padding(row: Row, column_index: int) -> int:
    if column_index:
        return CELL_PADDING
    return INDENT if row.style == "indent" else 0


@dataclass(frozen=True)
class NumberAlignment:
    """Numbers align on the decimal point, and significance stars extend to the right.

    Titles and text end where the column's digits end.
    """

    metrics: QFontMetrics
    suffix_width: int = 0  # the widest text from the decimal point on
    mark_width: int = 0  # the part of `suffix_width` that contains no digits

    def compute_right_padding(self, cell: Cell) -> int:
        if (suffix := get_decimal_suffix(cell)) is None:
            return self.mark_width
        return max(self.suffix_width - self.metrics.horizontalAdvance(suffix), 0)


@dataclass(frozen=True)
class ColumnMetrics:
    alignment: NumberAlignment
    width: int  # both widths include the padding
    narrow_width: int  # with `wrapped_title` in place of the title
    wrapped_title: str


def measure_column(
    rows: Sequence[Row],
    column_index: int,
    title: str,
    metrics: QFontMetrics,
    bold_metrics: QFontMetrics,
) -> ColumnMetrics:
    suffixes = {get_decimal_suffix(get_cell(row, column_index)) or "" for row in rows}
    suffix_width = max(map(metrics.horizontalAdvance, suffixes), default=0)
    digit_width = max(
        (metrics.horizontalAdvance(_TRAILING_MARKS.sub("", suffix)) for suffix in suffixes),
        default=0,
    )
    alignment = NumberAlignment(metrics, suffix_width, suffix_width - digit_width)
    cell_widths = (
        (bold_metrics if row.style == "strong" else metrics).horizontalAdvance(get_cell_text(cell))
        + alignment.compute_right_padding(cell)
        + get_left_padding(row, column_index)
        for row in rows
        if (cell := get_cell(row, column_index))
    )
    padding = CELL_PADDING + _TEXT_MARGIN
    content_width = max(cell_widths, default=0) + padding
    title_padding = alignment.mark_width + padding + (CELL_PADDING if column_index else 0)
    wrapped_title = _wrap_title(title, bold_metrics)
    wrapped_width = min(_measure_lines(wrapped_title, bold_metrics), scale_length(_MAX_TITLE_WIDTH))
    return ColumnMetrics(
        alignment,
        max(content_width, bold_metrics.horizontalAdvance(title) + title_padding),
        max(content_width, wrapped_width + title_padding),
        wrapped_title,
    )


def _measure_lines(text: str, metrics: QFontMetrics) -> int:
    return max(map(metrics.horizontalAdvance, text.split("\n")))


def _wrap_title(title: str, metrics: QFontMetrics) -> str:
    """Break a long `title` at the space that gives the narrowest two lines."""
    if metrics.horizontalAdvance(title) <= scale_length(_MAX_UNWRAPPED_TITLE_WIDTH):
        return title
    candidates = (
        f"{title[: space.start()]}\n{title[space.end() :]}" for space in re.finditer(" ", title)
    )
    return min(candidates, key=lambda text: _measure_lines(text, metrics), default=title)


def select_measured_rows(rows: Sequence[Row]) -> list[Row]:
    """Return the rows to measure: the first ones, the last, and the one with the longest label."""
    if not isinstance(rows, list):
        return [*rows[:_SMALL_SAMPLE_ROWS], *rows[-1:]]
    if not (other_rows := rows[_MAX_MEASURED_ROWS:]):
        return rows
    longest_row = max(other_rows, key=lambda row: len(get_cell_text(get_cell(row, 0))))
    return [*rows[:_MAX_MEASURED_ROWS], longest_row, rows[-1]]


def can_wrap_cell(row: Row, column_index: int) -> bool:
    """Return False for a single word, and for factor level labels, which can be numerous."""
    return " " in get_cell_text(get_cell(row, column_index)) and not (
        row.style == "indent" and column_index == 0
    )


def compute_min_width(
    table: Table, column_index: int, preferred_width: int, metrics: QFontMetrics
) -> int:
    """Return the minimum width of a text column, whose title and words cannot wrap."""
    title_width = metrics.horizontalAdvance("".join(table.header[column_index : column_index + 1]))
    rows = (row for row in table.rows[:_SMALL_SAMPLE_ROWS] if row.style != "heading")
    words = (word for row in rows for word in get_cell_text(get_cell(row, column_index)).split(" "))
    word_width = metrics.horizontalAdvance(max(words, key=len, default=""))
    wrapped_width = max(word_width + INDENT + CELL_PADDING, preferred_width // 2 + 2 * CELL_PADDING)
    return max(
        min(wrapped_width, scale_length(_MAX_RESERVED_TEXT_WIDTH)),
        min(title_width + 2 * CELL_PADDING + _TEXT_MARGIN, scale_length(_MAX_RESERVED_TITLE_WIDTH)),
    )


def compute_wrapped_height(
    row: Row, widths: list[int], text_columns: list[int], metrics: QFontMetrics
) -> int:
    text_widths = {
        index: widths[index] - CELL_PADDING - get_left_padding(row, index) for index in text_columns
    }
    text_widths = {0: sum(widths) - CELL_PADDING} if row.style == "heading" else text_widths
    heights = [
        metrics.boundingRect(
            0, 0, text_width, 0, Qt.TextFlag.TextWordWrap, get_cell_text(get_cell(row, index))
        ).height()
        for index, text_width in text_widths.items()
        if can_wrap_cell(row, index)
    ]
    return max([metrics.height(), *heights]) + ROW_PADDING
