"""LaTeX tables in booktabs style, for inclusion with \\input."""

import math
import re
from pathlib import Path

from workbench.export.latex_text import (
    escape_latex,
    estimate_latex_width,
    get_required_definitions,
)
from workbench.export.page_layout import (
    CELL_PADDING,
    FONT_SCALES,
    INDENT,
    ColumnLayout,
    TableLayout,
    compute_table_layout,
    format_anchor,
    has_quiet_row_below,
    is_kept_with_next,
    is_spanning_row,
)
from workbench.report.document import Document
from workbench.report.items import Cell, Row, Table, get_cell_text

_ARTICLE_TEXT_WIDTH = 32.0  # em; the article class has 32.5 at 12 pt and 34.5 at 10 pt
_MAX_FLOAT_LINES = 30  # a taller table uses longtable, which continues on the next page
_WRAPPED_LINE_FILL = 0.8  # mean proportion of its width that a ragged line fills
_FONT_SIZE_COMMANDS = frozendict(zip(FONT_SCALES, ("", r"\small", r"\footnotesize"), strict=True))


def _render_number(text: str) -> str:
    """Escape `text` and set its significance stars as a superscript."""
    return "".join(
        rf"\textsuperscript{{{part}}}" if index % 2 else escape_latex(part)
        for index, part in enumerate(re.split(r"(\*+)", text))
    )


def _render_cell(row: Row, cell: Cell, padding: str, column: ColumnLayout, position: str) -> str:
    """`position` is the \\parbox alignment of a cell that wraps."""
    indent = INDENT if row.style == "indent" and not column.index else 0
    if not isinstance(cell, str):
        phantom = rf"\phantom{{{_render_number(padding)}}}" if padding else ""
        source = _render_number(cell.text) + phantom
    elif estimate_latex_width(cell) + indent > column.width + 1e-6:
        source = _render_paragraph_box(
            cell,
            column.width - indent,
            position,
            r"\raggedright" if column.is_text else r"\centering",
        )
    else:
        source = escape_latex(cell)
    if row.style == "strong" and source:
        source = rf"{{\bfseries {source}}}"
    if isinstance(cell, str) and source and not column.is_text:
        return rf"\multicolumn{{1}}{{c}}{{{source}}}"
    return rf"\quad {source}" if indent else source


def _render_paragraph_box(text: str, width: float, position: str, alignment: str) -> str:
    source = escape_latex(text, width)
    return rf"\parbox[{position}]{{{width:.1f}em}}{{{alignment}\strut {source}\strut}}"


def _render_title(title: str, column: ColumnLayout) -> str:
    source = (
        _render_paragraph_box(
            title, column.width, "b", r"\raggedright" if column.is_text else r"\centering"
        )
        if estimate_latex_width(title) > column.width
        else escape_latex(title)
    )
    return source if column.is_text else rf"\multicolumn{{1}}{{c}}{{{source}}}"


def _render_header(table: Table, panel: list[ColumnLayout]) -> list[str]:
    if not table.header:
        return [r"\toprule"]
    titles = (_render_title(table.header[column.index], column) for column in panel)
    return [r"\toprule", " & ".join(titles) + r" \\", r"\midrule"]


def _render_body(layout: TableLayout, panel: list[ColumnLayout], is_long: bool) -> list[str]:
    lines = []
    panel_width = sum(column.width + 2 * CELL_PADDING for column in panel) - 2 * CELL_PADDING
    for index, (row, cells) in enumerate(layout.rows):
        if row.style == "ruled":
            lines.append(r"\midrule")
        if is_spanning_row(row):
            label = get_cell_text(cells[0][0])
            source = (
                _render_paragraph_box(label, panel_width, "t", r"\raggedright")
                if estimate_latex_width(label) > panel_width
                else escape_latex(label)
            )
            source = rf"\multicolumn{{{len(panel)}}}{{l}}{{{source}}}"
        else:
            position = "b" if has_quiet_row_below(layout.rows, index) else "t"
            source = " & ".join(
                _render_cell(row, *cells[column.index], column, position) for column in panel
            )
        is_kept = is_long and is_kept_with_next(layout.rows, index)
        lines.append(source + (r" \\*" if is_kept else r" \\"))
    return lines


def _count_lines(text: str, width: float) -> int:
    text_width = estimate_latex_width(text)
    return 1 if text_width <= width + 1e-6 else math.ceil(text_width / width / _WRAPPED_LINE_FILL)


def _estimate_line_count(table: Table, layout: TableLayout, page_width: float) -> int:
    """Return the height of `table` in lines, with its caption and notes."""
    line_count = sum(_count_lines(text, page_width) for text in (table.title, *table.notes))
    for panel in layout.panels:
        line_count += (
            max(
                (_count_lines(table.header[column.index], column.width) for column in panel),
                default=0,
            )
            if table.header
            else 0
        )
        line_count += 1 + sum(
            _count_lines(get_cell_text(cells[0][0]), page_width * _WRAPPED_LINE_FILL)
            if is_spanning_row(row)
            else max(
                _count_lines(get_cell_text(cells[column.index][0]), column.width)
                for column in panel
            )
            for row, cells in layout.rows
        )
    return line_count


def render_caption(title: str, label: str) -> list[str]:
    anchor = rf"\label{{{format_anchor(label)}}}" if label else ""
    return [rf"\caption{{{escape_latex(title)}}}{anchor}"] if title or label else []


def render_note(note: str) -> str:
    return rf"\par\smallskip\noindent{{\footnotesize\raggedright {escape_latex(note)}\par}}"


def render_latex_table(
    table: Table, label: str = "", page_width: float = _ARTICLE_TEXT_WIDTH
) -> str:
    """Render `table` within `page_width` em.

    With a `label`, it is part of a report, and has the full text width instead of floating.
    """
    placement, environment = ("H", "tabular*") if label else ("htbp", "tabular")
    layout = compute_table_layout(table, page_width, estimate_latex_width)
    width_argument = r"{\linewidth}" if label else ""
    is_long = _estimate_line_count(table, layout, page_width) > _MAX_FLOAT_LINES
    caption_lines = render_caption(table.title, label)
    size_line = (
        _FONT_SIZE_COMMANDS[layout.font_scale] + rf"\setlength{{\tabcolsep}}{{{CELL_PADDING}em}}"
    )
    lines = (
        [r"\begingroup", size_line]
        if is_long
        else [rf"\begin{{table}}[{placement}]", r"\centering", *caption_lines, size_line]
    )
    for index, panel in enumerate(layout.panels):
        column_spec = "".join("l" if column.is_text else "r" for column in panel)
        if label and not is_long:
            column_spec = (
                column_spec[0] + r"@{\hspace{2\tabcolsep}\extracolsep{\fill}}" + column_spec[1:]
            )
        header_lines, body_lines = (
            _render_header(table, panel),
            _render_body(layout, panel, is_long),
        )
        if is_long:
            has_caption = bool(caption_lines) and not index
            lines += [
                rf"\begin{{longtable}}{{{column_spec}}}",
                *(rf"{line} \\" for line in caption_lines if has_caption),
                *(*header_lines, r"\endfirsthead", *header_lines, r"\endhead"),
                *(r"\bottomrule", r"\endfoot", *body_lines, r"\end{longtable}"),
            ]
            if not has_caption:  # longtable increments the counter even without a caption
                lines.append(r"\addtocounter{table}{-1}")
        else:
            lines += [r"\par\medskip"] if index else []
            lines += [
                rf"\begin{{{environment}}}{width_argument}{{{column_spec}}}",
                *header_lines,
                *body_lines,
            ]
            lines += [r"\bottomrule", rf"\end{{{environment}}}"]
    notes = [render_note(note) for note in table.notes if note]
    if is_long and notes:
        notes = [r"\nopagebreak\vspace{-\LTpost}", *notes, r"\medskip"]
    return "\n".join([*lines, *notes, r"\endgroup" if is_long else r"\end{table}"])


def write_document(document: Document, path: Path) -> None:
    body = "\n\n".join(map(render_latex_table, document.tables))
    header_lines = [r"% Needs \usepackage{booktabs,longtable}.", *get_required_definitions(body)]
    path.write_text("\n".join([*header_lines, "", body, ""]), "utf-8")
