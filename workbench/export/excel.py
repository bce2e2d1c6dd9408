"""Excel workbooks: one sheet per table, with numeric cells at full precision."""

import io
import math
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any

import xlsxwriter
from xlsxwriter.exceptions import FileCreateError

from workbench.errors import UserError
from workbench.export.cells import iter_data_rows
from workbench.files import create_temporary_directory
from workbench.report.document import Document
from workbench.report.items import NumericCell, Table

MAX_ROWS, MAX_COLUMNS = 1_048_576, 16_384
MAX_CELL_LENGTH = 32_767
_RESERVED_ROWS = 8  # for the title, header and notes
_HIDE_ALL_GRIDLINES = 2  # XlsxWriter's code for both screen and print
_LABEL_COLUMN_WIDTH = 34  # characters
_VALUE_COLUMN_WIDTH = 16
_NOTE_FONT_SIZE = 9
_NOTE_LINE_HEIGHT = 13  # points
_NOTE_LINE_LENGTH = 70  # characters
_MAX_SHEET_TITLE_LENGTH = 24


@contextmanager
def create_workbook(path: Path, row_count: int, column_count: int) -> Iterator[Any]:
    if row_count >= MAX_ROWS - _RESERVED_ROWS or column_count > MAX_COLUMNS:
        raise UserError(
            f"The table has {row_count:,} rows and {column_count:,} columns. An Excel sheet is "
            f"limited to {MAX_ROWS:,} rows, including headers and notes, and "
            f"{MAX_COLUMNS:,} columns. Save it as CSV."
        )
    buffer = io.BytesIO()
    try:
        with (
            create_temporary_directory() as directory,
            xlsxwriter.Workbook(
                buffer, {"constant_memory": True, "tmpdir": str(directory)}
            ) as book,
        ):
            yield book
    except FileCreateError as error:  # raised when XlsxWriter cannot write its temporary files
        raise OSError(str(error)) from error
    path.write_bytes(buffer.getbuffer())


def write_text(sheet: Any, row_index: int, column_index: int, text: str, *cell_format: Any) -> None:
    text = text[:MAX_CELL_LENGTH]
    if text.startswith("<r>") and text.endswith("</r>"):
        # XlsxWriter would copy such a string into the sheet as XML; it escapes separate fragments.
        sheet.write_rich_string(row_index, column_index, text[0], text[1], text[2:], *cell_format)
    else:
        sheet.write_string(row_index, column_index, text, *cell_format)


def _build_number_format(cell: NumericCell) -> str:
    """Return the Excel number format that reproduces `cell.text`, with stars and parentheses."""
    match = re.fullmatch(r"(\(?)[−]?[0-9,]*(\.[0-9]+)?(\)?\**)", cell.text)
    if len(cell.values) > 1 and (decimals := re.search(r"\.[0-9]+", cell.text)):
        return "0." + "0" * (len(decimals[0]) - 1)
    if match is None:
        return "0.00E+00" if "e" in cell.text or "<" in cell.text else "General"
    digits = "#,##0" + ("." + "0" * (len(match[2]) - 1) if match[2] else "")
    prefix, suffix = (f'"{literal}"' if literal else "" for literal in (match[1], match[3]))
    return f"{prefix}{digits}{suffix};{prefix}-{digits}{suffix}"


def _add_sheet(book: Any, table: Table, name: str, get_format: Callable[..., Any]) -> None:
    sheet, row_index = book.add_worksheet(name), 0
    sheet.hide_gridlines(_HIDE_ALL_GRIDLINES)
    sheet.set_column(0, 0, _LABEL_COLUMN_WIDTH)
    sheet.set_column(1, MAX_COLUMNS - 1, _VALUE_COLUMN_WIDTH)
    if table.title:
        write_text(sheet, 0, 0, table.title, get_format(bold=True))
        row_index = 2
    last_row_index = row_index + len(table.rows) - (not table.header)
    for row, values in iter_data_rows(table):
        number_cells = (
            cell
            for cell in (row.cells if row else ())
            if isinstance(cell, NumericCell)
            for value in cell.values
            if math.isfinite(value)
        )
        properties: dict[str, object] = {
            "top": int(row is None or row.style == "ruled"),
            "bottom": int(row is None or row_index == last_row_index),
            "bold": row is None,
        }
        for column_index, value in enumerate(values):
            if isinstance(value, float):
                sheet.write_number(
                    row_index,
                    column_index,
                    value,
                    get_format(num_format=_build_number_format(next(number_cells)), **properties),
                )
            elif value:
                indent = int(
                    column_index == 0 and row is not None and row.style in ("indent", "quiet")
                )
                alignment = "left" if column_index in table.text_columns else "right"
                write_text(
                    sheet,
                    row_index,
                    column_index,
                    value,
                    get_format(align=alignment, indent=indent, **properties),
                )
            else:
                sheet.write_blank(row_index, column_index, None, get_format(**properties))
        row_index += 1
    for offset, note in enumerate(table.notes, 1):
        properties = {"font_size": _NOTE_FONT_SIZE, "text_wrap": True, "valign": "top"}
        sheet.set_row(row_index + offset, _NOTE_LINE_HEIGHT * (len(note) // _NOTE_LINE_LENGTH + 1))
        sheet.merge_range(
            row_index + offset, 0, row_index + offset, 2, "", get_format(**properties)
        )
        write_text(sheet, row_index + offset, 0, note, get_format(**properties))


def write_document(document: Document, path: Path) -> None:
    tables = document.tables
    with create_workbook(
        path, max(len(table.rows) for table in tables), max(len(table.header) for table in tables)
    ) as book:
        get_format = cache(lambda **properties: book.add_format(properties))
        for number, table in enumerate(tables, 1):
            title = re.sub(r"[^\w ]", "", table.title)[:_MAX_SHEET_TITLE_LENGTH].strip() or "Table"
            _add_sheet(book, table, f"{number} {title}", get_format)
