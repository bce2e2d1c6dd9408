"""Aligned plain text, for a terminal."""

import textwrap

from workbench.export.cells import align_decimals, sanitize_text
from workbench.report.document import Document
from workbench.report.items import Code, Heading, Note, Table, get_cell_text

_WRAP_WIDTH = 96  # characters


def render_text_table(table: Table) -> str:
    rows = [
        [
            ("  " if row.style == "indent" and column_index == 0 else "")
            + get_cell_text(cell)
            + " " * len(padding)
            for column_index, (cell, padding) in enumerate(cells)
        ]
        for row, cells in align_decimals(table)
    ]
    if table.header:
        rows.insert(0, list(table.header))
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    lines = [
        "  ".join(
            text.ljust(width) if column_index in table.text_columns else text.rjust(width)
            for column_index, (text, width) in enumerate(zip(row, widths, strict=True))
        ).rstrip()
        for row in rows
    ]
    separator_lines = ["─" * (sum(widths) + 2 * len(widths) - 2)]
    body_lines = (
        [*lines[:1], *separator_lines, *lines[1:], *separator_lines] if table.header else lines
    )
    title_lines = [table.title] if table.title and table.has_screen_title else []
    return "\n".join(
        [*title_lines, *body_lines, *(textwrap.fill(note, _WRAP_WIDTH) for note in table.notes)]
    )


def render_document(document: Document) -> str:
    fragments = []
    for block in document.blocks:
        if isinstance(block, Table):
            fragments.append(render_text_table(block))
        elif isinstance(block, Heading):
            fragments.append(f"{block.text}\n{block.detail}".strip())
        elif isinstance(block, Note | Code):
            fragments.append(
                block.text if isinstance(block, Code) else textwrap.fill(block.text, _WRAP_WIDTH)
            )
    return sanitize_text("\n\n".join(fragments))
