"""Self-contained HTML output. The clipboard, notebooks and PDF reuse the table markup."""

import html
import json
import math
from collections.abc import Callable, Iterable
from pathlib import Path

from workbench.export.cells import (
    align_decimals,
    escape_spreadsheet_formula,
    pad_cell,
    sanitize_text,
)
from workbench.export.page_layout import format_anchor, render_document_figure
from workbench.report.document import Document, Subheading, TextRun, convert_note
from workbench.report.figure import Figure
from workbench.report.items import Cell, Code, Heading, Note, Table, get_cell_text

# Maximum length of a text cell that is not wrapped, by alignment.
_MAX_NOWRAP_LENGTHS = {"left": 24, "right": 12}
# Type codes in the data-sheets-value attribute of Google Sheets.
_SHEETS_TEXT_TYPE = 2
_SHEETS_NUMBER_TYPE = 3
_STYLESHEET = """
body { font: 16px/1.5 Georgia, 'Times New Roman', serif; color: #1c2230;
  max-width: 48em; margin: 2em auto; padding: 0 1em; }
h1, h2, h3 { font-family: system-ui, sans-serif; font-weight: 600; line-height: 1.25; }
h2, h3 { margin: 1.6em 0 .3em; } a { color: inherit; } pre, .table { overflow-x: auto; }
table { font-variant-numeric: lining-nums tabular-nums; font-size: 15px; width: 100%; }
svg { max-width: 100%; height: auto; } .caption { break-after: avoid; }
"""


def escape_html(text: str) -> str:
    return html.escape(sanitize_text(text)).replace("\n", "<br>")


def _build_spreadsheet_attributes(cell: Cell) -> tuple[str, str]:
    """Return (attributes, CSS) that declare the type and value of `cell` to a spreadsheet.

    Excel, LibreOffice and Google Sheets then paste numbers at full precision and text as text.
    """
    if (
        not isinstance(cell, str)
        and len(cell.values) == 1
        and math.isfinite(value := cell.values[0])
    ):
        sheets_json = html.escape(json.dumps({"1": _SHEETS_NUMBER_TYPE, "3": value}))
        return (
            f' x:num="{value!r}" sdval="{value!r}" sdnum="1033;" data-sheets-value="{sheets_json}"',
            "",
        )
    sheets_json = html.escape(json.dumps({"1": _SHEETS_TEXT_TYPE, "2": get_cell_text(cell)}))
    return f' x:str sdnum="1033;0;@" data-sheets-value="{sheets_json}"', r"mso-number-format:'\@';"


def render_caption(title: str, label: str = "") -> str:
    if not (title or label):
        return ""
    content = f"<b>{label}.</b> {escape_html(title)}" if label else f"<b>{escape_html(title)}</b>"
    anchor = f' id="{format_anchor(label)}"' if label else ""
    return f'<p class="caption"{anchor} style="margin:18px 0 4px">{content}</p>'


def render_notes(notes: Iterable[str]) -> str:
    return "".join(
        f'<p class="note" style="margin:4px 0 8px"><small>{escape_html(note)}</small></p>'
        for note in notes
        if note
    )


def render_html_table(table: Table, for_pasting: bool = False) -> str:
    escape_formula = escape_spreadsheet_formula if for_pasting else str
    return (
        render_caption(escape_formula(table.title))
        + _render_table_element(table, for_pasting)
        + render_notes(map(escape_formula, table.notes))
    )


def _render_table_element(table: Table, for_pasting: bool = False) -> str:
    def render_cell(tag: str, column_index: int, cell: Cell, padding: str, style: str) -> str:
        attributes, spreadsheet_style = (
            _build_spreadsheet_attributes(cell) if for_pasting else ("", "")
        )
        alignment = "left" if column_index in table.text_columns else "right"
        # Without nowrap on numbers and short labels, a wide table would wrap its row labels.
        is_nowrap = not isinstance(cell, str) or len(cell) <= _MAX_NOWRAP_LENGTHS[alignment]
        wrap_style = "white-space:nowrap;" if is_nowrap else ""
        text = escape_html(pad_cell(cell, "" if for_pasting else padding))
        if alignment == "right" and not for_pasting:  # centre the numbers as a group
            alignment = "center"
            if not isinstance(cell, str):
                box_style = f"display:inline-block;min-width:{number_lengths[column_index]}ch"
                text = f'<span style="{box_style};text-align:right">{text}</span>'
        return (
            f'<{tag} align="{alignment}" valign="top"{attributes} '
            f'style="padding:2px 8px;{wrap_style}{style}{spreadsheet_style}">{text}</{tag}>'
        )

    top_border, bottom_border = "border-top:1px solid #000;", "border-bottom:1px solid #000;"
    rows, lines = align_decimals(table), []
    number_lengths = [
        max(
            (len(cell.text + padding) for cell, padding in column if not isinstance(cell, str)),
            default=0,
        )
        for column in zip(*(cells for _, cells in rows), strict=True)
    ]
    if table.header:
        header_cells = "".join(
            render_cell("th", column_index, title, "", top_border + bottom_border)
            for column_index, title in enumerate(table.header)
        )
        lines.append(f"<thead><tr>{header_cells}</tr></thead>")
    for row_index, (row, cells) in enumerate(rows):
        style = top_border if row.style == "ruled" or not lines else ""
        if row_index == len(rows) - 1:
            style += bottom_border
        if row.style == "strong":
            style += "font-weight:bold;"
        label_style = f"{style}padding-left:22px;" if row.style == "indent" else style
        row_cells = "".join(
            render_cell("td", column_index, cell, padding, style if column_index else label_style)
            for column_index, (cell, padding) in enumerate(cells)
        )
        lines.append(f"<tr>{row_cells}</tr>")
    body = "\n".join(lines)
    return f'<table cellspacing="0" style="border-collapse:collapse">\n{body}\n</table>'


def _render_scrollable_table(table: Table) -> str:
    return f'<div class="table">{_render_table_element(table)}</div>'


def _render_run(run: TextRun) -> str:
    markup = escape_html(run.text)
    if run.is_reference:
        markup = f'<a href="#{format_anchor(run.text)}">{markup}</a>'
    if run.is_italic:
        markup = f"<i>{markup}</i>"
    return f"<b>{markup}</b>" if run.is_bold else markup


def render_html_body(
    document: Document,
    render_image: Callable[[Figure], str],
    render_table: Callable[[Table], str] = _render_scrollable_table,
) -> str:
    """`render_image` and `render_table` return the markup between the caption and the notes."""
    fragments = [f"<h1>{escape_html(document.title)}</h1>"] if document.title else []
    for block, label in document.iter_labelled_blocks():
        if isinstance(block, Table):
            fragments.append(
                render_caption(block.title, label) + render_table(block) + render_notes(block.notes)
            )
        elif isinstance(block, Heading):
            tag = "h3" if isinstance(block, Subheading) else "h2"
            fragments.append(f"<{tag}>{escape_html(block.text)}</{tag}>")
            if block.detail:
                fragments.append(f"<p>{escape_html(block.detail)}</p>")
        elif isinstance(block, Figure):
            fragments.append(
                render_caption(block.title, label)
                + render_image(block)
                + render_notes([block.caption])
            )
        elif isinstance(block, Code):
            fragments.append(f"<pre>{html.escape(sanitize_text(block.text))}</pre>")
        else:
            paragraph = convert_note(block) if isinstance(block, Note) else block
            fragments.append(f"<p>{''.join(map(_render_run, paragraph.runs))}</p>")
    return "\n".join(fragments)


def render_inline_svg(figure: Figure) -> str:
    svg = render_document_figure(figure, "svg").decode()
    return (
        '<div role="img" '
        f'aria-label="{html.escape(sanitize_text(figure.title))}">{svg[svg.index("<svg") :]}</div>'
    )


def write_document(document: Document, path: Path) -> None:
    title = escape_html(
        document.title or next((table.title for table in document.tables), "Results")
    )
    head = (
        '<!doctype html>\n<html lang="en"><head><meta '
        f'charset="utf-8"><title>{title}</title><style>{_STYLESHEET}</style></head>'
    )
    path.write_text(
        f"{head}\n<body>\n{render_html_body(document, render_inline_svg)}\n</body></html>\n",
        "utf-8",
    )
