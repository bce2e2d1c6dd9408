"""Fits tables and figures to the width of a page. Shared by the Word, PDF and LaTeX exporters."""

import math
import unicodedata
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from workbench.export.cells import MAX_PORTRAIT_COLUMNS, align_decimals, count_columns
from workbench.export.figure_style import FigureStyle
from workbench.report.document import Document
from workbench.report.figure import Figure
from workbench.report.items import Cell, Row, Table, get_cell_text
lazy from workbench.export.figures import render_figure

# Lengths are in em of the table's font.
CELL_PADDING = 0.5  # on each side of a cell
INDENT = 1.0
FONT_SCALES = (1.0, 0.95, 0.85)  # a table uses the largest that gives the fewest panels
_BOLD_WIDTH_FACTOR = 1.12
_MIN_WRAPPED_WIDTH = 11.0  # text wraps, and long words break, before the font is reduced
_MAX_LABEL_PROPORTION = 0.6  # of the page width, for the first column of a panel
_CHARACTER_WIDTHS = frozendict(
    dict.fromkeys("0123456789*", 0.5)
    | dict.fromkeys(".,:;'’|ijl[]!", 0.28)
    | dict.fromkeys(" ()ftrI-", 0.37)
    | dict.fromkeys("mw%&@−×<>=+", 0.82)
    | dict.fromkeys("MW—…", 1.0)
)
_UPPERCASE_WIDTH, _DEFAULT_WIDTH, _FULL_WIDTH = 0.74, 0.52, 1.0

type TextMeasure = Callable[[str], float]
type AlignedRow = tuple[Row, list[tuple[Cell, str]]]  # see `align_decimals`


def estimate_text_width(text: str) -> float:
    """Return the width of `text` in em, in Computer Modern. Times is slightly narrower."""

    def estimate_character_width(character: str) -> float:
        if unicodedata.east_asian_width(character) in ("W", "F"):
            return _FULL_WIDTH
        return _UPPERCASE_WIDTH if character.isupper() else _DEFAULT_WIDTH

    return sum(
        _CHARACTER_WIDTHS.get(character) or estimate_character_width(character)
        for character in text
    )


@dataclass(frozen=True)
class ColumnLayout:
    index: int  # in the table
    is_text: bool
    width: float  # excluding CELL_PADDING
    content_width: float  # of the widest body cell on one line
    title_width: float
    min_width: float


@dataclass(frozen=True)
class TableLayout:
    rows: list[AlignedRow]
    # Each panel is printed as a table of its own, and repeats the column of row labels.
    panels: list[list[ColumnLayout]]
    font_scale: float


def _measure_column(
    table: Table, rows: list[AlignedRow], index: int, measure_text: TextMeasure
) -> ColumnLayout:
    def measure_longest_word(text: str) -> float:
        return min(max(map(measure_text, text.split()), default=0), _MIN_WRAPPED_WIDTH)

    content_width = min_width = 0.0
    for row, cells in rows:
        if is_spanning_row(row):
            continue
        cell, padding = cells[index]
        factor = _BOLD_WIDTH_FACTOR if row.style == "strong" else 1
        indent = INDENT if row.style == "indent" and not index else 0
        width = measure_text(get_cell_text(cell) + padding) * factor + indent
        content_width = max(content_width, width)
        if isinstance(cell, str):
            word_width = measure_longest_word(cell) * factor + indent
            wrapped_width = _MIN_WRAPPED_WIDTH if index in table.text_columns else 0
            width = min(width, max(word_width, wrapped_width))
        min_width = max(min_width, width)
    title = table.header[index] if table.header else ""
    title_width = measure_text(title) * _BOLD_WIDTH_FACTOR
    return ColumnLayout(
        index,
        index in table.text_columns,
        max(content_width, title_width),
        content_width,
        title_width,
        max(min_width, measure_longest_word(title) * _BOLD_WIDTH_FACTOR),
    )


def is_spanning_row(row: Row) -> bool:
    """Return whether the label of `row` extends over all columns."""
    return row.style == "heading" and not any(row.cells[1:])


def _compute_min_width(columns: Sequence[ColumnLayout]) -> float:
    return sum(column.min_width + 2 * CELL_PADDING for column in columns)


def _split_into_panels(columns: list[ColumnLayout], page_width: float) -> list[list[ColumnLayout]]:
    """Return the fewest panels that fit `page_width`, with about equal numbers of columns."""
    label_columns = columns[:1] if columns[0].is_text and len(columns) > 1 else []

    def fill_panels(max_column_count: int) -> list[list[ColumnLayout]]:
        groups: list[list[ColumnLayout]] = [[]]
        for column in columns[len(label_columns) :]:
            if groups[-1] and (
                len(groups[-1]) == max_column_count
                or _compute_min_width([*label_columns, *groups[-1], column]) > page_width
            ):
                groups.append([])
            groups[-1].append(column)
        return [[*label_columns, *group] for group in groups]

    panels = fill_panels(len(columns))
    balanced_panels = fill_panels(math.ceil((len(columns) - len(label_columns)) / len(panels)))
    return balanced_panels if len(balanced_panels) == len(panels) else panels


def _fit_panel(columns: list[ColumnLayout], page_width: float) -> list[ColumnLayout]:
    """Give each column its `min_width`, and divide the rest in proportion to its shortfall."""
    spare_width = max(page_width - _compute_min_width(columns), 0)
    shortfalls = [
        max(min(column.width, page_width * _MAX_LABEL_PROPORTION) - column.min_width, 0)
        for column in columns
    ]
    proportion = min(1, spare_width / sum(shortfalls)) if any(shortfalls) else 0
    return [
        replace(column, width=column.min_width + proportion * shortfall)
        for column, shortfall in zip(columns, shortfalls, strict=True)
    ]


def compute_table_layout(
    table: Table, page_width: float, measure_text: TextMeasure = estimate_text_width
) -> TableLayout:
    """Fit `table` to `page_width` em: wrap its text, then reduce its font, then split it."""
    rows = align_decimals(table)
    columns = [
        _measure_column(table, rows, index, measure_text) for index in range(count_columns(table))
    ]
    if not columns:
        return TableLayout(rows, [], 1)
    panels_by_scale = {
        scale: _split_into_panels(columns, page_width / scale) for scale in FONT_SCALES
    }
    font_scale = min(FONT_SCALES, key=lambda scale: len(panels_by_scale[scale]))
    panels, scaled_width = panels_by_scale[font_scale], page_width / font_scale
    return TableLayout(rows, [_fit_panel(panel, scaled_width) for panel in panels], font_scale)


def compute_column_proportions(panel: Sequence[ColumnLayout], page_width: float) -> list[float]:
    """Return each column's proportion of `page_width` em, dividing the unused width equally."""
    widths = [column.width + 2 * CELL_PADDING for column in panel]
    extra_width = max(page_width - sum(widths), 0) / len(widths)
    return [(width + extra_width) / max(page_width, sum(widths)) for width in widths]


def has_quiet_row_below(rows: Sequence[AlignedRow], index: int) -> bool:
    """Such a row aligns with the last line of its label, directly above its standard errors."""
    return index + 1 < len(rows) and rows[index + 1][0].style == "quiet"


def is_kept_with_next(rows: Sequence[AlignedRow], index: int) -> bool:
    """Return whether a page break after row `index` would detach a heading or a standard error."""
    return has_quiet_row_below(rows, index) or (
        index + 1 < len(rows) and rows[index][0].style == "heading"
    )


def is_landscape(document: Document) -> bool:
    return not document.is_report and any(
        count_columns(table) > MAX_PORTRAIT_COLUMNS for table in document.tables
    )


def format_anchor(label: str) -> str:
    """Return the identifier of the caption with `label`: "Table_2" for "Table 2"."""
    return label.replace(" ", "_")


def render_document_figure(figure: Figure, file_format: str) -> bytes:
    """Render `figure` without its title and note, which a document sets as text."""
    return render_figure(figure, file_format, FigureStyle(title="", note=""))


def compute_figure_size(figure: Figure, max_width: float, max_height: float) -> tuple[float, float]:
    """Return the (width, height) of `figure` in inches, reduced to fit the given limits."""
    export_options = figure.options.export
    scale = min(1, max_width / export_options.width, max_height / export_options.height)
    return export_options.width * scale, export_options.height * scale
