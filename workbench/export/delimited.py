"""CSV files, and tab-separated text for the clipboard."""

import csv
from collections.abc import Sequence
from pathlib import Path
from typing import IO

from workbench.export.cells import escape_spreadsheet_formula, iter_data_rows
from workbench.report.document import Document
from workbench.report.items import Table

_MAX_INTEGER_NOTATION = 1e15  # whole numbers below this magnitude are written without ".0"


def _to_field(value: str | float | None) -> str | float | None:
    if isinstance(value, str):
        return escape_spreadsheet_formula(value)
    if value is not None and value.is_integer() and abs(value) < _MAX_INTEGER_NOTATION:
        return int(value)
    return value


def write_tables(tables: Sequence[Table], file: IO[str], separator: str = ",") -> None:
    writer = csv.writer(file, delimiter=separator, lineterminator="\n")
    for index, table in enumerate(tables):
        if index:
            writer.writerow([])
        if len(tables) > 1:
            writer.writerow([escape_spreadsheet_formula(table.title)])
        for _, values in iter_data_rows(table):
            writer.writerow(map(_to_field, values))


def write_document(document: Document, path: Path) -> None:
    # Excel detects UTF-8 only if the file has a byte-order mark.
    with path.open("w", encoding="utf-8-sig", newline="") as file:
        write_tables(document.tables, file)
