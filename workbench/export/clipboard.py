"""Clipboard representations of a table, for word processors and spreadsheets."""

import io

from workbench.export.delimited import write_tables
from workbench.export.html import render_html_table
from workbench.export.registry import MAX_DOCUMENT_CELLS, check_cell_limit, count_cells
from workbench.report.items import Table

MAX_COPIED_CELLS = 5_000_000


def render_clipboard_formats(table: Table) -> tuple[str, str]:
    """Return (tab-separated text, HTML). The HTML is "" if `table` exceeds MAX_DOCUMENT_CELLS."""
    check_cell_limit([table], MAX_COPIED_CELLS, "The clipboard")
    buffer = io.StringIO()
    write_tables([table], buffer, "\t")
    if count_cells([table]) > MAX_DOCUMENT_CELLS:
        return buffer.getvalue(), ""
    head = (
        '<html xmlns:x="urn:schemas-microsoft-com:office:excel"><head><meta charset="utf-8"></head>'
    )
    return (
        buffer.getvalue(),
        f"{head}<body>{render_html_table(table, for_pasting=True)}</body></html>",
    )
