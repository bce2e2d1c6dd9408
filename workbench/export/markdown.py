"""Markdown with pipe tables."""

import re
from pathlib import Path

from workbench.export.cells import count_columns, iter_padded_rows
from workbench.report.document import Document
from workbench.report.items import Heading, Note, Table, get_cell_text


def escape_markdown(text: str) -> str:
    text = re.sub(r"[\\`*_\[\]<>|#$~&!^@]", r"\\\g<0>", " ".join(text.splitlines()))
    return re.sub(r"^(\s*)([-+=])", r"\1\\\2", text)


def render_markdown_table(table: Table) -> str:
    column_count = count_columns(table)
    rows = [
        [escape_markdown(title) for title in table.header or [""] * column_count],
        [
            ":--" if column_index in table.text_columns else "--:"
            for column_index in range(column_count)
        ],
    ]
    for row, cells in iter_padded_rows(table):
        texts = [escape_markdown(get_cell_text(cell)) for cell in cells]
        indent = "&emsp;" if row.style == "indent" else ""
        rows.append([indent + texts[0], *texts[1:]])
    body = "\n".join(f"| {' | '.join(row)} |" for row in rows)
    title = [f"**{escape_markdown(table.title.strip())}**"] if table.title.strip() else []
    return "\n\n".join([*title, body, *map(escape_markdown, table.notes)])


def write_document(document: Document, path: Path) -> None:
    fragments = [f"# {escape_markdown(document.title)}"] if document.title else []
    for block in document.blocks:
        if isinstance(block, Table):
            fragments.append(render_markdown_table(block))
        elif isinstance(block, Heading):
            fragments += [f"## {escape_markdown(block.text)}", escape_markdown(block.detail)]
        elif isinstance(block, Note):
            fragments.append(escape_markdown(block.text))
    path.write_text("\n\n".join(filter(None, fragments)) + "\n", "utf-8")
